"""One answer, put together from a stream's chunks and timed as they come."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

import msgspec

from pytest_vlm.backends.endpoint.arrival import last_arrival
from pytest_vlm.backends.endpoint.failures import Rejection
from pytest_vlm.backends.endpoint.loose import amount, count, dig, items
from pytest_vlm.core.exchange import Reply, Stopwatch
from pytest_vlm.scoring import strip_reasoning

ABNORMAL_ENDINGS = ("error", "abort")


class Completion:
    def __init__(self, watch: Stopwatch) -> None:
        self.watch = watch
        self.done = False
        """The server said that nothing follows, which is no proof of success."""
        self.finish_reason: str | None = None
        self.rejection: Rejection | None = None
        self.garbled: bytes | None = None
        self.from_cache = False
        self._text: list[str] = []
        self._arrivals: list[float] = []
        self._reasoning: list[str] = []
        self._refused = False
        self._usage: dict[str, Any] = {}
        self._provider: str | None = None

    def add_event(self, data: bytes, is_error: bool = False) -> None:
        if data == b"[DONE]":
            self.done = True
            return
        try:
            chunk = msgspec.json.decode(data, type=dict[str, Any])
        except (ValueError, RecursionError, msgspec.DecodeError):
            # transformers serve has written errors into its JSON without escaping them.
            if is_error or data.startswith(b'{"error"'):
                self.rejection = Rejection.read(data)
            else:
                self.garbled = data
            return
        if is_error or chunk.get("error") or chunk.get("object") == "error":
            self.rejection = Rejection.read(data)
        if isinstance(usage := chunk.get("usage"), dict) and usage:
            self._usage = usage
        self._provider = _provider(chunk) or self._provider
        for choice in items(chunk.get("choices")):
            if isinstance(choice, dict) and not choice.get("index"):
                self._add_choice(choice)

    def add_whole(self, body: bytes) -> None:
        """An answer that wasn't streamed. When its first token came is unknown."""
        self.add_event(body)
        self.watch.ttft_ms = self.watch.answer_ttft_ms = None
        self._arrivals.clear()
        if self._text:
            self.finish_reason = self.finish_reason or "stop"

    def reply(self) -> Reply:
        text = "".join(self._text)
        if self._arrivals and "think>" in text:
            self.watch.answer_ttft_ms = self._answer_arrival(text)
        return Reply(
            text,
            finish_reason="refusal" if self._refused else self.finish_reason,
            reasoning="".join(self._reasoning) or None,
            provider=self._provider,
            timing="reused" if self.from_cache else None,
            **_tokens(self._usage),
            **_cost(self._usage),
        )

    def _add_choice(self, choice: dict[str, Any]) -> None:
        delta = choice.get("delta") or choice.get("message")
        content = dig(delta, "content")
        reasoning = _text(dig(delta, "reasoning_content") or dig(delta, "reasoning"))
        reasoning = reasoning or _text(dig(delta, "reasoning_details"))
        reasoning += "".join(_text(dig(part, "thinking")) for part in items(content))
        refusal = _text(dig(delta, "refusal"))
        text = _text(content) + refusal
        self._refused |= bool(refusal)
        watch = self.watch
        now_ms = (last_arrival(after=watch.started) - watch.started) * 1000
        if reasoning:
            self._reasoning.append(reasoning)
        if text:
            self._text.append(text)
            self._arrivals.append(now_ms)
            watch.answer_ttft_ms = self._arrivals[0]
            watch.text(text)
        if ending := _text(choice.get("finish_reason")):
            self.finish_reason = ending
        if reasoning or text or (ending and watch.latency_ms is None):
            watch.latency_ms = now_ms
        if (reasoning or text) and watch.ttft_ms is None:
            watch.ttft_ms = now_ms
        if choice.get("error"):
            self.rejection = Rejection.read(msgspec.json.encode(choice))
        elif ending in ABNORMAL_ENDINGS and not self.rejection:
            self.rejection = Rejection(f"generation ended with finish_reason '{ending}'")

    def _answer_arrival(self, text: str) -> float | None:
        """When the answer began, where the reasoning is part of the text."""
        answer = strip_reasoning(text).strip()
        if not answer:
            return None
        start = text.rfind(answer)
        ends = list(accumulate(map(len, self._text)))
        return self._arrivals[bisect_right(ends, start)]


def _text(content: Any) -> str:
    """A string, or a list of parts as some servers send."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in items(content) if isinstance(dig(part, "text"), str))


def _provider(chunk: dict[str, Any]) -> str | None:
    for endpoint in items(dig(chunk, "openrouter_metadata", "endpoints", "available")):
        if dig(endpoint, "selected"):
            return _text(endpoint.get("provider"))
    return _text(chunk.get("provider"))


def _tokens(usage: dict[str, Any]) -> dict[str, Any]:
    prompt, output = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
    if not prompt and not output:  # no real request is all zeros
        return {}
    reasoning = count(dig(usage, "completion_tokens_details", "reasoning_tokens"))
    cached = count(dig(usage, "prompt_tokens_details", "cached_tokens"))
    total = count(usage.get("total_tokens"))
    if prompt and total and total - prompt > (output or 0):
        # Gemini bills thoughts as output, but counts them in the total alone.
        if output is not None:
            reasoning = reasoning or total - prompt - output
        output = total - prompt
    return {
        "input_tokens": prompt or None,
        "output_tokens": output,
        "reasoning_tokens": reasoning,
        "cached_tokens": cached and min(cached, prompt or cached),
    }


def _cost(usage: dict[str, Any]) -> dict[str, Any]:
    cost = amount(usage.get("cost"))
    if cost is None:
        return {}
    if usage.get("is_byok"):  # OpenRouter's fee alone: the provider bills the user's own key
        cost += amount(dig(usage, "cost_details", "upstream_inference_cost")) or 0
    return {"cost_usd": cost, "cost_source": "actual"}
