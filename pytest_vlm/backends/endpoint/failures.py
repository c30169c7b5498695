"""What a server's complaint means: its type, whether to try again, and what to do about it."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import msgspec

from pytest_vlm.backends.endpoint.loose import amount, count, dig, items
from pytest_vlm.core.errors import Failure, FailureKind

SPENT = re.compile(
    "insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded|billing_hard_limit"
    "|credit balance is too low|api usage limits"
)
MODERATED = re.compile("content_filter|content_policy|moderation|flagged")
WRONG_KEY = re.compile("invalid_api_key|api key not valid|valid api key|incorrect api key")
WRONG_MODEL = re.compile(
    r"model_not_found|(unknown|invalid|no such) model|not a valid model|server is pinned to"
    r"|\bmodel\b\W{0,3}\S{0,200} (does not exist|(is |was )?not found)"
)
TOO_LARGE = re.compile(
    r"exceed_context_size|context.(length|window|size)|maximum model length|prompt is too long"
    r"|(image|payload|request|entity).{0,60}(too large|exceeds)|the model takes at most"
)
NO_IMAGES = re.compile(
    "image input is not supported|support image|not a multimodal|image_url is only supported"
)


@dataclass(frozen=True)
class Rejection:
    """An error as the server put it, in a response of its own or inside an HTTP 200."""

    message: str
    status: int | None = None
    codes: str = ""
    retry_after: float | None = None
    streamed: bool = True

    @classmethod
    def read(
        cls, body: bytes, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> "Rejection":
        raw = body.decode(errors="replace")
        try:
            page = msgspec.json.decode(raw)
        except (msgspec.DecodeError, RecursionError):
            page = raw
        page = page[0] if items(page) else page  # Gemini wraps its errors in a list
        error = dig(page, "error") or dig(page, "detail") or page
        code = count(dig(error, "code"))
        return cls(
            _message(error) or raw,
            status or (code if code and 400 <= code < 600 else None),
            " ".join(str(dig(error, name) or "") for name in ("type", "code", "param")),
            _retry_after(headers or {}),
            streamed=status is None,
        )

    @property
    def words(self) -> str:
        return f"{self.codes} {self.message[:2000]}".lower()

    @property
    def is_refusal(self) -> bool:
        """The server's moderation stopped it: an outcome, and no failure."""
        return self.status in (400, 403) and bool(MODERATED.search(self.words))

    def failure(self, said: str, key_remedy: str) -> Failure:
        """`said` is the message as it may be shown."""
        kind, remedy = self._diagnosis(key_remedy)
        where = "error inside an HTTP 200" if self.streamed else f"HTTP {self.status}"
        message = f"{where}: {said.rstrip('.') or 'no reason given'}. {remedy}".rstrip()
        return Failure(
            kind,
            message,
            transient=kind in ("rate_limit", "timeout", "server_error") and self.status != 501,
            fatal=kind in ("auth_error", "quota_exhausted") or self._is_misaddressed,
            retry_after=self.retry_after,
        )

    @property
    def _is_misaddressed(self) -> bool:
        if NO_IMAGES.search(self.words):
            return False
        wrong_model = self.status in (400, 422) and WRONG_MODEL.search(self.words)
        return self.status in (404, 405, 410) or bool(wrong_model)

    def _diagnosis(self, key_remedy: str) -> tuple[FailureKind, str]:
        status, words = self.status or 500, self.words
        if SPENT.search(words) or (status == 402 and self.retry_after is None):
            return "quota_exhausted", "Add credit or raise the account's limit, then --vlm-resume"
        if status in (402, 429) or "rate_limit" in self.codes:
            return "rate_limit", "Lower --vlm-concurrency, or raise --vlm-retries"
        if status in (401, 403, 407) or (status == 400 and WRONG_KEY.search(words)):
            return "auth_error", key_remedy
        if status == 413 or (status in (400, 422) and TOO_LARGE.search(words)):
            return "request_too_large", (
                "Set or lower `max_image_side` (or `video_frames`, `pdf_dpi`, --vlm-max-tokens)"
            )
        if NO_IMAGES.search(words):
            return "bad_request", "Choose a model that takes images"
        if status in (408, 504, 524):
            return "timeout", "The server gave up waiting: lower --vlm-concurrency"
        if status == 409 or status >= 500:
            return "server_error", "See the server's log or status page"
        if "no endpoints" in words or "no allowed providers" in words:
            return "bad_request", "Check `provider_order`, `data_collection` and `parameters`"
        if self._is_misaddressed:
            return "bad_request", "Check the model's name, and the base URL (most end in /v1)"
        return "bad_request", "--vlm-debug shows the request"


def _message(error: Any) -> str:
    if isinstance(error, list):  # FastAPI's; each also echoes the request, which is left out
        return "; ".join(f"{dig(item, 'loc')}: {dig(item, 'msg')}" for item in error)
    if not isinstance(error, dict):
        return str(error)
    message, upstream = error.get("message") or "", dig(error, "metadata", "raw")
    return f"{message}: {upstream}" if upstream else str(message)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := amount(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    text = headers.get("retry-after", "")
    if date := parsedate_tz(text):
        return max(0.0, mktime_tz(date) - time.time()) if date[0] <= 9999 else None
    return amount(text)
