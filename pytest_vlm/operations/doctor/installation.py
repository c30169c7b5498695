"""Python, the extras and the decoders."""

import platform
from collections.abc import Iterator
from importlib import import_module, metadata

from packaging.requirements import Requirement

from pytest_vlm import __version__
from pytest_vlm.core.errors import missing_extra
from pytest_vlm.operations.doctor.finding import Finding, problem, warning

EXTRAS = {"local": "a local model", "studio": "Studio"}
CODECS = {"H.264": "h264", "HEVC": "hevc", "VP8": "vp8", "VP9": "vp9", "AV1": "libdav1d"}
DECODERS = {"PIL.Image": "pillow", "pillow_heif": "pillow-heif", "pypdfium2": "pypdfium2"}


def check_installation() -> Iterator[Finding]:
    python = f"{platform.python_implementation()} {platform.python_version()}"
    yield Finding("Python", f"{python} on {platform.system()} {platform.machine()}")
    if lacking := unmet(""):
        yield problem("pytest-vlm", lacking, "run `pip install .` in your clone of pytest-vlm")
    else:
        yield Finding("pytest-vlm", f"{__version__}, with pytest {metadata.version('pytest')}")
    for extra, purpose in EXTRAS.items():
        if lacking := unmet(extra):
            yield warning(f"Extra: {extra}", lacking, missing_extra(extra, purpose))
        else:
            yield Finding(f"Extra: {extra}", "installed")
    broken = [found for module, name in DECODERS.items() if (found := _broken(module, name))]
    yield from broken or [Finding("Pictures", "images, HEIC and PDF can be read")]
    yield _broken("av", "av") or _check_codecs()


def unmet(extra: str) -> str:
    """The requirements that an extra adds, or the base install has, which aren't met."""
    faults = []
    for requirement in map(Requirement, metadata.requires("pytest-vlm") or ()):
        if requirement.marker.evaluate({"extra": extra}) if requirement.marker else not extra:
            try:
                version = metadata.version(requirement.name)
            except metadata.PackageNotFoundError:
                faults.append(f"no {requirement.name}")
                continue
            if not requirement.specifier.contains(version, prereleases=True):
                faults.append(f"{requirement.name} {version} is not {requirement.specifier}")
    return ", ".join(faults)


def _broken(module: str, distribution: str) -> Finding | None:
    try:
        import_module(module)
    except (ImportError, OSError) as error:
        remedy = f"run `pip install --force-reinstall {distribution}`"
        return problem(distribution, f"can't be imported: {error}", remedy)
    return None


def _check_codecs() -> Finding:
    import av

    if missing := [name for name, codec in CODECS.items() if codec not in av.codecs_available]:
        return warning(
            "Video codecs",
            f"PyAV {av.__version__} lacks {', '.join(missing)}",
            "its wheels hold them all: run `pip install --force-reinstall --only-binary av av`",
        )
    return Finding("Video codecs", f"{', '.join(CODECS)} (PyAV {av.__version__})")
