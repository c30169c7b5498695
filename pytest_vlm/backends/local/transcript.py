"""Generated tokens -> times, streamed text and the reply."""

from typing import Any

from pytest_vlm.backends.local.loading import Model
from pytest_vlm.backends.local.prompts import Prompt
from pytest_vlm.core.exchange import Reply, Stopwatch

OPEN, CLOSE = "<think>", "</think>"


class Transcript:
    def __init__(self, model: Model, prompt: Prompt, watch: Stopwatch, sent: int = 0) -> None:
        self.tokens: list[int] = []
        self.sent = sent
        """How many characters of the answer were streamed, by an earlier try too."""
        self._tokenizer = model.prompter.processor.tokenizer
        self._stop_tokens = model.stop_tokens
        self._watch = watch
        self._input_tokens, self._limit = prompt.length, prompt.max_tokens
        self._preprocess_ms = prompt.preprocess_ms
        self._opening = OPEN if prompt.thinking else ""
        self._thinking = prompt.thinking
        self._reasoning_tokens = 0

    @property
    def stopped(self) -> bool:
        return bool(self.tokens) and self.tokens[-1] in self._stop_tokens

    @property
    def done(self) -> bool:
        return self.stopped or len(self.tokens) >= self._limit

    def add(self, token: int) -> None:
        self.tokens.append(token)
        self._watch.reasoning()  # the first token counts, whether or not it shows
        if self._thinking:
            self._reasoning_tokens = len(self.tokens)
            self._thinking = CLOSE not in self._decode(self.tokens[-len(CLOSE) :])
        if not self._thinking and (self._watch.on_text or self._watch.answer_ttft_ms is None):
            self._stream()
        self._watch.stop()

    def _stream(self) -> None:
        text = self._decode(self.tokens).lstrip()
        if text.startswith(OPEN) and CLOSE not in text:
            self._thinking = True
            return
        if OPEN.startswith(text) and not self.done:
            return
        answer = text.partition(CLOSE)[2].lstrip() if self._reasoning_tokens else text
        answer = answer.rstrip("\ufffd")  # half a character
        self._watch.text(answer[self.sent :])
        self.sent = max(self.sent, len(answer))

    def _decode(self, tokens: list[int]) -> str:
        shown = [token for token in tokens if token not in self._stop_tokens]
        return str(self._tokenizer.decode(shown, skip_special_tokens=True))

    def reply(self, **measured: Any) -> Reply:
        cut_off = self.done and not self.stopped
        return Reply(
            text=(self._opening + self._decode(self.tokens)).strip(),
            finish_reason="length" if cut_off else "stop",
            input_tokens=self._input_tokens,
            output_tokens=len(self.tokens),
            reasoning_tokens=self._reasoning_tokens or None,
            preprocess_ms=self._preprocess_ms,
            **measured,
        )
