"""Any media as pictures that a browser can show: upright, bounded, and as a model gets them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fastapi import HTTPException, Response
from msgspec.structs import replace

from pytest_vlm.core.candidate import Asking
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Picture
from pytest_vlm.core.task import Media, Task
from pytest_vlm.media import MediaStore
from pytest_vlm.records import Run
from pytest_vlm.studio.bounds import Bounds

ON_SCREEN = Asking(max_image_side=2048, video_frames=6)
MOST_PICTURES = 24
FORMATS = ("image/jpeg", "image/png")


def pictures_of(store: MediaStore, media: Media) -> Sequence[Picture]:
    return store.prepare(media, ON_SCREEN).pictures[:MOST_PICTURES]


def task_pictures(
    store: MediaStore, bounds: Bounds, run: Run, task: Task
) -> list[Sequence[Picture | Path]]:
    """Each of the task's media from a task folder if it is there unchanged, else as thumbnails."""

    def find(media: Media) -> Sequence[Picture | Path]:
        path = bounds.root / media.name
        original = replace(media, location=str(path))
        with suppress(Failure, ValueError):
            if bounds.among_tasks(path) and store.digest(original) == digests.get(media.name):
                return pictures_of(store, original)
        return run.thumbnails(media)

    digests = run.manifest.media
    return [find(media) for media in task.media]


def picture_response(pictures: Sequence[Picture | Path], index: int) -> Response:
    """A path is one of a run's thumbnails."""
    if not 0 <= index < len(pictures):
        raise HTTPException(404, "There is no such picture")
    picture = pictures[index]
    if isinstance(picture, Path):
        return Response(picture.read_bytes(), media_type="image/jpeg")
    mime, content = picture.encoded(FORMATS)
    return Response(content, media_type=mime)
