"""Choosing the bounded set of pictures that a run folder keeps for its report."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from pytest_vlm.core.errors import Failure
from pytest_vlm.core.task import Media
from pytest_vlm.media import MediaStore
from pytest_vlm.records import Run, RunWriter

MOST_OF_MISSES = 400
ALL_UP_TO = 150
SAMPLE_OF_MORE = 40


def keep_thumbnails(run: Run, store: MediaStore, writer: RunWriter) -> None:
    """The media of missed tasks first, since those are what people look at."""
    missed = {
        r.key for r in run.counted.values() if r.phase == "measure" and r.outcome != "correct"
    }
    few = len(run.manifest.media) <= ALL_UP_TO
    chosen: dict[str, Media] = {}
    for limit, keys in (
        (MOST_OF_MISSES, missed),
        (MOST_OF_MISSES if few else SAMPLE_OF_MORE, run.tasks),
    ):
        for task in (task for key, task in run.tasks.items() if key in keys):
            if len(chosen) >= limit:
                break
            chosen |= {media.label: media for media in task.media if media.location}

    def keep(media: Media) -> None:
        if not run.thumbnails(media):
            with suppress(Failure):
                writer.add_thumbnails(media, store.thumbnails(media))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(keep, chosen.values()))
