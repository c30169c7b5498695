"""The headers that a server gets, and keeping their values out of everything else."""

import json
import os
import re
from base64 import b64encode
from urllib.parse import SplitResult, quote, unquote

from pytest_vlm.backends.endpoint.address import Address
from pytest_vlm.backends.endpoint.kinds import kind_at
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import Failure, UsageError

HIDDEN = "[hidden]"
VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
CREDENTIAL_NAME = re.compile("auth|key|token|secret|pass|cookie|sig|code|credential", re.I)
HALF_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]{1,20}\*{4,200}\w{1,8}")


class Credentials:
    def __init__(self, candidate: Candidate, address: Address) -> None:
        self.headers: dict[str, str] = {}
        self._values: set[str] = set()
        self._credentials: set[str] = set()
        self._unset: list[str] = []
        self.variable = _key_variable(candidate, address)
        if self.variable and (key := self._read(self.variable)):
            self._add_header("Authorization", f"Bearer {key}")
        elif login := self.add_url(address.base):
            self._add_header("Authorization", f"Basic {login}")
        self.add_url(address.base)
        if "authorization" in map(str.lower, candidate.headers) and not candidate.api_key_env:
            self._unset.clear()
        for name, text in candidate.headers.items():
            self._add_header(name, re.sub(rf"\$\{{({VARIABLE})}}", self._expand, text))

    @property
    def has_key(self) -> bool:
        return bool(self._credentials or self.variable)

    @property
    def remedy(self) -> str:
        """What to do about a refusal to let us in."""
        if self.variable:
            return f"Check the key in the environment variable {self.variable}"
        return (
            "Name the environment variable that holds this server's key in the candidate's "
            "`api_key_env` (OPENAI_API_KEY is sent to OpenAI alone unless it is named there)"
        )

    def require(self) -> None:
        if self._unset:
            names = " and ".join(self._unset)
            raise Failure("auth_error", f"no key: set the environment variable {names}", fatal=True)

    def add_url(self, url: SplitResult) -> str | None:
        """Hides a URL's secrets from now on. Returns its login as Basic authentication, if any."""
        for name, _, text in (pair.partition("=") for pair in url.query.split("&")):
            for spelling in text, unquote(text):
                self._remember(spelling, credential=bool(CREDENTIAL_NAME.search(name)))
        if url.username is None:
            return None
        user, password = unquote(url.username), unquote(url.password or "")
        login = b64encode(f"{user}:{password}".encode()).decode()
        self._remember(password or user, credential=True)
        self._remember(login, credential=True)
        return login

    def hide(self, message: str) -> str:
        """A message without any key, header value or URL secret."""
        return HALF_MASKED_KEY.sub(HIDDEN, _replace(message, self._values, shortest=4))

    def hide_in_answer(self, answer: str) -> str:
        """Only what is surely a secret, since a stand-in key like "EMPTY" may be a right answer."""
        return _replace(answer, self._credentials, shortest=8)

    def _read(self, variable: str) -> str:
        text = os.environ.get(variable, "").strip()
        if not text:
            self._unset.append(variable)
        self._remember(text, credential=True)
        return text

    def _expand(self, match: re.Match[str]) -> str:
        return self._read(match[1])

    def _add_header(self, name: str, text: str) -> None:
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise UsageError('`headers` has a bad name: write headers = { "X-Name" = "value" }')
        if not (text.isascii() and text.isprintable()):
            raise UsageError(
                f"the {name} header would hold a line break or a character outside ASCII: "
                "copy the key or the value again"
            )
        self.headers[name.lower()] = text
        credential = bool(CREDENTIAL_NAME.search(name))
        self._remember(re.sub(r"^\w+ +(?=\S+$)", "", text) if credential else text, credential)

    def _remember(self, text: str, credential: bool) -> None:
        escaped = json.dumps(text)[1:-1]
        spellings = {text, escaped, escaped.replace("/", r"\/"), quote(text, safe="")} - {""}
        self._values |= spellings
        if credential:
            self._credentials |= spellings


def _key_variable(candidate: Candidate, address: Address) -> str | None:
    """A vendor's usual variable is read only for that vendor's own host."""
    if candidate.api_key_env is None:
        vendor = kind_at(address.host)
        return vendor.key_variable if vendor and address.base.scheme == "https" else None
    if not re.fullmatch(VARIABLE, candidate.api_key_env) or re.search(
        r"(?=[^_]*[a-z])(?=[^_]*\d)[^_]{24}", candidate.api_key_env
    ):
        raise UsageError(
            "`api_key_env` takes the name of an environment variable, such as MY_API_KEY, "
            "and not the key itself"
        )
    return candidate.api_key_env


def _replace(text: str, secrets: set[str], shortest: int) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, HIDDEN)
    return text
