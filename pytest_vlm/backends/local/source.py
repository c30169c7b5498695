"""Where a model's files come from, and where they already lie on this machine."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pytest_vlm.backends.local.memo import file_digest
from pytest_vlm.core.errors import UsageError, suggest

DEFAULT_BRANCH = "main"


@dataclass(frozen=True)
class Repository:
    """A model on the Hugging Face Hub."""

    repository: str
    revision: str | None = None
    sha256: str | None = None
    """Of model.safetensors. Mirrors serve only the default branch, which does if this matches."""
    size_b: float | None = None
    download_bytes: int | None = None

    def revisions(self) -> list[str]:
        """What to ask for, in order."""
        if self.revision and self.sha256:
            return [self.revision, DEFAULT_BRANCH]
        return [self.revision or DEFAULT_BRANCH]

    def snapshot(self, revision: str) -> Path | None:
        """Its folder in the Hub's cache. Read directly, as the Hub's client is slow to import."""
        from huggingface_hub import constants

        home = Path(constants.HF_HUB_CACHE, "--".join(["models", *self.repository.split("/")]))
        reference = home / "refs" / revision
        commit = reference.read_text(encoding="utf-8") if reference.is_file() else revision
        folder = home / "snapshots" / commit
        return folder if folder.is_dir() else None

    def matches_pin(self, folder: Path, *, quick: bool = False) -> bool:
        weights = folder / "model.safetensors"
        return not self.sha256 or (
            weights.is_file() and file_digest(weights, quick=quick) == self.sha256
        )


Source = Repository | Path

PRESETS: Mapping[str, Repository] = {
    "qwen3-vl": Repository(
        "Qwen/Qwen3-VL-2B-Instruct",
        revision="89644892e4d85e24eaac8bacfd4f463576704203",
        size_b=2.13,
        download_bytes=4_300_000_000,
    ),
    "smolvlm2": Repository(
        "HuggingFaceTB/SmolVLM2-500M-Video-Instruct",
        revision="7b375e1b73b11138ff12fe22c8f2822d8fe03467",
        sha256="b9bfd456c9472c0acd5719d6e514c4b859891af205ee1a736552fd3497b8b0c3",
        size_b=0.507,
        download_bytes=2_040_000_000,
    ),
    "smolvlm2-256m": Repository(
        "HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
        sha256="dcc8f4c00d30d70bb3028a1bfc373e1b1972e25919f8788183cae4ae72431ce2",
        size_b=0.256,
        download_bytes=1_040_000_000,
    ),
}


def parse_backend(value: str, root: Path) -> Source:
    if value in PRESETS:
        return PRESETS[value]
    if not value.startswith("hf:"):
        raise UsageError(f"unknown local model '{value}': {suggest(value, PRESETS)}")
    return parse_source(value.removeprefix("hf:"), root)


def parse_source(text: str, root: Path) -> Source:
    """`FOLDER` or `REPO[@REVISION]`."""
    if not text:
        raise UsageError("`hf:` needs a model: write hf:OWNER/NAME or hf:FOLDER")
    path = root / Path(text).expanduser()
    if path.is_dir():
        return path
    if path.exists():
        raise UsageError(f"'{text}' is a file: name the folder that holds the model's config.json")
    name, _, revision = text.partition("@")
    if (root / name).is_dir():
        raise UsageError(f"'{name}' is a folder, which has no revisions: leave out '@{revision}'")
    if name.startswith((".", "~", "/")) or name.count("/") > 1 or set(name) & set("\\:"):
        raise UsageError(f"no folder '{text}': give a model's folder, or OWNER/NAME on the Hub")
    return Repository(name, revision or None)


def on_disk(source: Source, *, quick: bool = True) -> Path | None:
    """The source's folder, if it needs no download."""
    if isinstance(source, Path):
        return source
    folders = filter(None, map(source.snapshot, source.revisions()))
    return next((folder for folder in folders if source.matches_pin(folder, quick=quick)), None)


def label(source: Source) -> str:
    """A name that spells out no absolute path."""
    return source.resolve().name if isinstance(source, Path) else source.repository
