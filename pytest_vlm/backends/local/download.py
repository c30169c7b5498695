"""Fetching a model from the Hub, unless it is already here."""

import io
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, IncompleteSnapshotError
from huggingface_hub.utils.tqdm import tqdm

from pytest_vlm.backends.local.failures import describe
from pytest_vlm.backends.local.files import SETTINGS_PATTERNS, weight_files
from pytest_vlm.backends.local.source import Repository, Source, on_disk
from pytest_vlm.core.errors import Failure

PROGRESS_SECONDS = 3
IGNORED = ["*/*", "consolidated*"]  # copies of the weights for other runtimes


def fetch(source: Source, say: Callable[[str], None]) -> Path:
    if isinstance(source, Path):
        return source
    cached = on_disk(source, quick=False)
    if cached and weight_files(cached) and _is_complete(source, cached):
        return cached
    say(f"downloading {source.repository}")
    problem = ""
    for revision in source.revisions():
        try:
            folder = _download(source, revision, "*.safetensors", say)
            if not weight_files(folder):
                folder = _download(source, revision, "*model*.bin", say)
        except Exception as error:  # the Hub's own, its HTTP library's, or a full disk
            problem = _explain(error)
            if _status(error) is None:
                break  # no answer came, and none would for another revision
            continue
        if source.matches_pin(folder):
            return folder
        problem = f"its weights are not the pinned ones; hf:{source.repository} takes them as is"
    if cached and weight_files(cached):
        return cached  # what it lacks may be files that transformers never asks for
    raise Failure("load_error", f"could not download {source.repository}: {problem}", fatal=True)


def _is_complete(source: Repository, folder: Path) -> bool:
    try:
        snapshot_download(
            source.repository,
            revision=folder.name,
            allow_patterns=[*SETTINGS_PATTERNS, f"*{weight_files(folder)[0].suffix}"],
            ignore_patterns=[*IGNORED, "training_args.bin"],
            local_files_only=True,
        )
    except IncompleteSnapshotError:
        return False
    return True


def _download(source: Repository, revision: str, weights: str, say: Callable[[str], None]) -> Path:
    last_said = monotonic()

    class Progress(tqdm):
        monitor_interval = 0

        def __init__(self, *args: Any, **options: Any) -> None:
            options |= {"file": io.StringIO(), "disable": False}
            super().__init__(*args, **options)  # type: ignore[no-untyped-call]

        def display(self, *args: Any, **options: Any) -> None:
            nonlocal last_said
            if (
                self.unit == "B"
                and self.n < (self.total or 0)
                and monotonic() > last_said + PROGRESS_SECONDS
            ):
                last_said = monotonic()
                done, total = self.n / 1e6, self.total / 1e6
                say(f"downloading {source.repository}: {done:,.0f} of {total:,.0f} MB")

    folder = snapshot_download(
        source.repository,
        revision=revision,
        allow_patterns=[*SETTINGS_PATTERNS, weights],
        ignore_patterns=IGNORED,
        tqdm_class=Progress,
    )
    return Path(folder)


def _status(error: BaseException) -> int | None:
    cause = error if isinstance(error, HfHubHTTPError) else error.__cause__
    return cause.response.status_code if isinstance(cause, HfHubHTTPError) else None


def _explain(error: BaseException) -> str:
    if (status := _status(error)) in (401, 403, 404):
        problem = (
            f"the Hub answered {status}. Check the name and revision; a private or gated model "
            "needs `hf auth login` or HF_TOKEN"
        )
    else:
        problem = describe(error.__cause__ or error).rstrip(".")
    return f"{problem}. For a copy on disk, use hf:FOLDER"
