"""Keeping keys and absolute paths out of what a run stores."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from pytest_vlm.core.candidate import Candidate

_URL = re.compile(r"(https?://)(?:[^/\s]*@)?([^?#\s]*)(?:[?#]\S*)?")
_ABSOLUTE_PATH = re.compile(r"""(?<![\w./~\\-])(?:[A-Za-z]:\\|/(?!/))[^\s'"`:,;()<>]+""")


def public_candidate(candidate: Candidate) -> Candidate:
    return replace(
        candidate,
        backend=public_backend(candidate.backend),
        adapter=candidate.adapter and _public_path(candidate.adapter),
        headers=dict.fromkeys(candidate.headers, "hidden"),
    )


def public_backend(value: str) -> str:
    """Without a URL's secrets, and with an absolute path cut to its end."""
    scheme, colon, rest = without_url_secrets(value).partition(":")
    return f"{scheme}{colon}{_public_path(rest)}"


def without_url_secrets(text: str) -> str:
    return _URL.sub(r"\1\2", text)


def public_text(message: str) -> str:
    """A message without its URLs' secrets, and with this machine's paths cut to their ends."""

    def shorten(found: re.Match[str]) -> str:
        path = Path(found[0])
        on_this_machine = len(path.parts) > 2 and os.path.isdir(Path(*path.parts[:2]))  # noqa: PTH112
        return _public_path(found[0]) if on_this_machine else found[0]

    return (
        _ABSOLUTE_PATH.sub(shorten, without_url_secrets(message)).encode(errors="replace").decode()
    )


def _public_path(text: str) -> str:
    path = Path(text)
    if not path.is_absolute():
        return text
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name
