"""The libraries that can change a result, and their versions, told without importing them."""

from contextlib import suppress
from functools import cache
from importlib import metadata

PICTURE_LIBRARIES = ("pillow", "pillow-heif", "av", "pypdfium2")
MODEL_LIBRARIES = ("torch", "torchvision", "transformers", "tokenizers", "peft", "bitsandbytes")
OTHER_LIBRARIES = ("pytest", "aiohttp", "jsonschema")


@cache
def library_versions(names: tuple[str, ...]) -> dict[str, str]:
    """Of those that are installed."""
    versions = {}
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
