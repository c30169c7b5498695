"""Which model, at which URL."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

from pytest_vlm.core.errors import UsageError

DEFAULT_URLS = {
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
}
EXAMPLE = "write openai:MODEL@BASE_URL, as in openai:my-model@http://localhost:8000/v1"


def split_target(value: str) -> tuple[str, str | None]:
    """The model and the base URL of `openai:MODEL[@BASE_URL]`. Either may hold an @ itself."""
    model, *url = re.split(r"@(?=https?://)", value.partition(":")[2], maxsplit=1, flags=re.I)
    return model.strip(), url[0].strip() if url else None


def public_url(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@dataclass(frozen=True)
class Address:
    model: str
    base: SplitResult

    @classmethod
    def parse(cls, value: str) -> "Address":
        """Messages never quote `value`, since a malformed URL's secret can't be told apart."""
        prefix = value.partition(":")[0]
        model, url = split_target(value)
        if not model or "://" in model:
            raise UsageError(f"{prefix}: needs a model's name, then any http(s) URL: {EXAMPLE}")
        if url is None and re.search("@(?!preset/)", model):
            raise UsageError(f"the base URL must begin with http:// or https://: {EXAMPLE}")
        try:
            base = urlsplit(url or DEFAULT_URLS[prefix])
            valid = base.port != 0 and (base.hostname or "").encode("idna")
        except ValueError:
            valid = False
        if not valid or re.search(r"\s", base.netloc):
            raise UsageError(f"the base URL has no valid host and port: {EXAMPLE}")
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        return cls(model, base._replace(path=path, fragment=""))

    @property
    def host(self) -> str:
        return self.base.hostname or ""

    @property
    def label(self) -> str:
        return public_url(self.base.geturl())

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback or ip_address(self.host).is_unspecified
        except ValueError:
            return self.host.rpartition(".")[2] == "localhost"

    @property
    def is_private(self) -> bool:
        try:
            return not ip_address(self.host).is_global
        except ValueError:
            _, dot, domain = self.host.rpartition(".")
            return not dot or domain in ("localhost", "local", "internal", "lan")

    @property
    def machine(self) -> str:
        return "localhost" if self.is_loopback else self.host

    def url(self, path: str) -> str:
        return f"{self.label}/{path}" + (f"?{self.base.query}" if self.base.query else "")
