"""Files from the page."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from pytest_vlm.studio.pictures import FORMATS, picture_response, pictures_of
from pytest_vlm.studio.uploads import MAX_FILE_BYTES
from pytest_vlm.studio.workbench import Bench

RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}

router = APIRouter(prefix="/api/uploads", tags=["try"])


class Stored(BaseModel):
    id: str
    name: str
    pictures: list[str]
    """The addresses of the image, or of its first pages or some frames."""


@router.post("", status_code=201, max_body_size=MAX_FILE_BYTES, openapi_extra=RAW_BODY)
async def upload(
    bench: Bench, request: Request, name: Annotated[str, Query(max_length=1024)]
) -> Stored:
    """Hold an image, video or PDF until Studio ends. The body is the file."""
    held = await bench.uploads.add(name, request.stream())
    try:
        pictures = await asyncio.to_thread(pictures_of, bench.media, held.media)
        await asyncio.to_thread(pictures[0].encoded, FORMATS)
    except BaseException:
        bench.uploads.remove(held.id)
        raise
    addresses = [f"{router.prefix}/{held.id}/pictures/{index}" for index in range(len(pictures))]
    return Stored(id=held.id, name=held.path.name, pictures=addresses)


@router.get("/{upload_id}/pictures/{index}", response_class=Response)
def picture(bench: Bench, upload_id: str, index: int) -> Response:
    """One picture of an upload, as JPEG or PNG."""
    return picture_response(pictures_of(bench.media, bench.uploads.get(upload_id).media), index)


@router.delete("/{upload_id}", status_code=204)
async def forget(bench: Bench, upload_id: str) -> None:
    """Remove an upload. A task's copy of it stays."""
    bench.uploads.remove(bench.uploads.get(upload_id).id)
