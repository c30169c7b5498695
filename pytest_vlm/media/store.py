"""Media -> what a backend is shown."""

from __future__ import annotations

from hashlib import sha256
from threading import Lock
from typing import TYPE_CHECKING, Self
from weakref import WeakValueDictionary

from msgspec.structs import replace

from pytest_vlm.core.candidate import Asking
from pytest_vlm.core.errors import UsageError, suggest
from pytest_vlm.core.exchange import Clip, Visual
from pytest_vlm.core.lru import Lru
from pytest_vlm.core.task import Digest, Media
from pytest_vlm.media import limits
from pytest_vlm.media.files import Contents, Files
from pytest_vlm.media.limits import BadMedia, reading
from pytest_vlm.media.perturb import PERTURBATIONS, perturbed_size, perturber

if TYPE_CHECKING:
    from pytest_vlm.media.picture import Source

_KEPT_BYTES = 64 * limits.MB
_THUMBNAILS = 4
_REVISION = 2  # part of every key: raise it when the same file would give other pixels


class MediaStore:
    """Thread-safe. Every method blocks, and raises `Failure("input_error")` for a bad file."""

    def __init__(self) -> None:
        self._files = Files()
        self._lock = Lock()
        self._making: WeakValueDictionary[str, Lock] = WeakValueDictionary()
        self._kept: Lru[Visual] = Lru(_KEPT_BYTES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """Delete the downloads, and forget the rest."""
        with self._lock:
            self._kept.clear()
        self._files.close()

    def digest(self, media: Media) -> Digest:
        with reading(media.name):
            return self._files.digest(media)

    def prepare(
        self, media: Media, asking: Asking, perturbation: str | None = None, seed: int = 0
    ) -> Visual:
        if perturbation is not None and perturbation not in PERTURBATIONS:
            hint = suggest(perturbation, PERTURBATIONS)
            raise UsageError(f"unknown perturbation '{perturbation}': {hint}")
        with reading(media.name):
            contents = self._files.read(media)
            key = _key(contents, media, asking, perturbation, seed)
            with self._lock:
                making = self._making.setdefault(key, Lock())
            with making:  # tasks that share a file wait for one decoding of it
                with self._lock:
                    visual = self._kept.get(key)
                if visual:
                    return replace(visual, path=contents.path)
                visual, weight = _make(contents, media, asking, perturbation, seed, key)
                if weight:
                    with self._lock:
                        self._kept.put(key, visual, weight)
                return visual

    def thumbnails(self, media: Media) -> list[bytes]:
        """Small upright JPEGs: one of an image, a few of a document's pages or a clip's frames."""
        from pytest_vlm.media.picture import THUMBNAIL_SIDE, thumbnail

        asking = Asking(video_frames=_THUMBNAILS, max_image_side=THUMBNAIL_SIDE)
        with reading(media.name):
            sources, _ = _sources(self._files.read(media), media, asking)
            return [thumbnail(source) for source in sources[:_THUMBNAILS]]


def _key(
    contents: Contents, media: Media, asking: Asking, perturbation: str | None, seed: int
) -> str:
    setting = {"PDF": asking.pdf_dpi, "VIDEO": asking.video_frames}.get(contents.kind)
    damage = perturbation and (perturbation, seed)
    parts = _REVISION, contents.digest.sha256, media.pages, asking.max_image_side, setting, damage
    return sha256(repr(parts).encode()).hexdigest()


def _make(
    contents: Contents, media: Media, asking: Asking, perturbation: str | None, seed: int, key: str
) -> tuple[Visual, int]:
    """The visual, and the bytes that keeping it costs: 0 if it is as cheap to make again."""
    from pytest_vlm.media.picture import LazyPicture, fit

    sources, clip = _sources(contents, media, asking)
    chance = f"{seed}/{contents.digest.sha256}"
    pictures = tuple(
        LazyPicture(
            media.name,
            source,
            perturbed_size(perturbation, fit(source.size, asking.max_image_side)),
            perturber(perturbation, chance, index) if perturbation else None,
        )
        for index, source in enumerate(sources)
    )
    limits.check_total_pixels(sum(picture.size[0] * picture.size[1] for picture in pictures))
    weight = sum(picture.weight for picture in pictures if not picture.untouched)
    return Visual(pictures, key, contents.path, clip), weight


def _sources(contents: Contents, media: Media, asking: Asking) -> tuple[list[Source], Clip | None]:
    if contents.kind == "PDF":
        from pytest_vlm.media.pdf import pdf_sources

        return pdf_sources(contents.path, media.pages, asking.pdf_dpi), None
    if contents.kind == "VIDEO":
        from pytest_vlm.media.video import video_sources

        if media.pages:
            raise BadMedia("is no PDF or TIFF, so it has no pages: remove `#page=`")
        return video_sources(contents.path, asking.video_frames, asking.max_image_side)
    from pytest_vlm.media.image import image_sources

    return image_sources(contents.kind, contents.data, media.pages), None
