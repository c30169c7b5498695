"""Each shape that a server's answer takes."""

import asyncio
import json
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_vlm.backends.base import Needs
from pytest_vlm.backends.endpoint import connection
from pytest_vlm.backends.endpoint.completion import Completion
from pytest_vlm.backends.endpoint.events import EventReader
from pytest_vlm.core.exchange import Stopwatch
from tests.backends.endpoint.asking import QUESTION, ask, backend_for
from tests.scripted_server import (
    CUT,
    DONE,
    Response,
    ScriptedServer,
    answer,
    chunk,
    stream,
    usage,
    whole,
)

ROLE = chunk("", role="assistant")
TEXT = (chunk("a "), chunk("café"))
STOP = chunk(finish="stop")
COUNTS = {"usage": usage(100, 5)["usage"]}
NULL_ROLE = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": None}}]}


def crlf(event):
    return f"data:{json.dumps(event)}\r\n\r\n".encode()


SHAPES = {
    "openai, vllm": (ROLE, *TEXT, STOP, usage(), DONE),
    "openrouter": (b": OPENROUTER PROCESSING\n\n", *TEXT, STOP, STOP | COUNTS, DONE),
    "sglang": (ROLE, TEXT[0], {"choices": []}, TEXT[1], STOP, usage(), DONE),
    "llama.cpp": (b":\n\n", NULL_ROLE, *TEXT, STOP, usage() | {"timings": {"cache_n": 0}}, DONE),
    "ollama": (chunk("a ", role="assistant"), chunk("café", role="assistant"), STOP, usage(), DONE),
    "gemini": (TEXT[0] | {"usage": usage(100, 2)["usage"]}, chunk("café", "stop") | COUNTS, DONE),
    "transformers": (chunk(role="assistant"), *TEXT, STOP, usage()),
    "older transformers": (chunk(role="assistant"), *TEXT, STOP | COUNTS),
    "null usage and error": (*(t | {"usage": None, "error": None} for t in TEXT), STOP, usage()),
    "usage, then null": (*TEXT, usage(), STOP | {"usage": None}, DONE),
    "crlf": tuple(map(crlf, (*TEXT, STOP, usage()))),
    "no last blank line": (*TEXT, STOP, f"data: {json.dumps(usage())}".encode()),
    "parts": (chunk([{"type": "text", "text": "a café"}]), STOP, usage(), DONE),
    "second choice": (*TEXT, {"choices": [{"index": 1, "delta": {"content": "x"}}]}, STOP, usage()),
    "held open": (*TEXT, STOP, usage(), DONE, 60),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_reply(shape):
    reply = ask(stream(*SHAPES[shape])).reply
    assert (reply.text, reply.finish_reason) == ("a café", "stop")
    assert (reply.input_tokens, reply.output_tokens, reply.cost_usd) == (100, 5, None)


BOOM = {"error": {"message": "boom", "code": 500}}
FAULTS = {
    "error event": ((ROLE, BOOM, DONE), "server_error"),
    "error, then usage": ((*TEXT, BOOM, usage(), DONE), "server_error"),
    "error after the finish": ((*TEXT, STOP, BOOM, DONE), "server_error"),
    "openrouter's": ((*TEXT, chunk(finish="error") | BOOM, DONE), "server_error"),
    "error in the choice": (({"choices": [BOOM]}, DONE), "server_error"),
    "429 in the stream": (({"error": {"code": 429, "message": "boom"}},), "rate_limit"),
    "older vllm's": (({"object": "error", "message": "boom", "code": 400}, DONE), "bad_request"),
    "older llama.cpp's": ((b'error: {"code":500,"message":"boom"}\n\n', DONE), "server_error"),
    "named event": ((b"event: error\ndata: boom\n\n",), "server_error"),
    "a string": ((ROLE, {"error": "boom"}), "server_error"),
    "unescaped": ((ROLE, b'data: {"error": "a "boom"\nhere"}\n\n'), "server_error"),
    "abort": ((*TEXT, chunk(finish="abort"), DONE), "server_error"),
    "only done": ((DONE,), "broken_stream"),
    "empty chunk": ((*TEXT, chunk("")), "broken_stream"),
    "done without a finish": ((*TEXT, DONE), "broken_stream"),
    "cut": ((*TEXT, CUT), "broken_stream"),
    "cut in an event": ((*TEXT, b'data: {"choices": [{"del', CUT), "broken_stream"),
    "garbled": ((TEXT[0], b'data: {"choi\n\n', TEXT[1], STOP, DONE), "broken_stream"),
    "not utf-8": ((b'data: {"choices": "\xff"}\n\n', STOP, DONE), "broken_stream"),
    "nothing": ((), "broken_stream"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_http_200_proves_nothing(fault):
    steps, kind = FAULTS[fault]
    failure = ask(stream(*steps)).failure
    assert (failure.kind, failure.fatal) == (kind, False)
    assert failure.transient == (kind != "bad_request")
    assert ("boom" in str(failure)) == ("boom" in repr(steps))


def test_a_failed_stream_keeps_what_was_billed():
    billed = ask(stream(*TEXT, BOOM, usage(cost=0.5), DONE)).failure.reply
    assert (billed.text, billed.output_tokens, billed.cost_usd) == ("a café", 5, 0.5)


def test_a_cut_after_the_finish_loses_only_the_usage():
    reply = ask(stream(*TEXT, STOP, CUT)).reply
    assert (reply.text, reply.output_tokens) == ("a café", None)


def test_ttft_waits_for_text_and_latency_ends_with_it():
    asked = ask(stream(ROLE, b": hi\n\n", 0.1, TEXT[0], 0.1, TEXT[1], 0.2, STOP, usage(), DONE))
    watch = asked.watch
    assert 100 <= watch.ttft_ms == watch.answer_ttft_ms < watch.latency_ms
    assert 200 <= watch.latency_ms <= watch.elapsed_ms() - 100


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says when a packet came")
def test_a_busy_event_loop_is_not_in_the_timing():
    async def check(backend):
        await backend.open(Needs())
        watch = Stopwatch(on_text=lambda text: text == "busy" and time.sleep(0.5))
        await backend.generate(QUESTION, watch)
        await backend.close()
        return watch

    with ScriptedServer(stream(0.05, chunk("busy"), 0.15, chunk("ok", "stop"))) as server:
        watch = asyncio.run(check(backend_for(server.backend)))
    assert 200 <= watch.latency_ms < watch.ttft_ms + 500


@pytest.mark.parametrize(
    "thought",
    [
        chunk(reasoning="hm"),
        chunk(reasoning_content="hm"),
        chunk(reasoning="hm", reasoning_details=[{"type": "reasoning.text", "text": "hm"}]),
        chunk(reasoning_details=[{"type": "reasoning.text", "text": "hm"}]),
        chunk([{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]),
    ],
)
def test_reasoning_is_timed_and_kept_apart(thought):
    asked = ask(stream(thought, 0.08, chunk("4"), STOP))
    assert (asked.reply.reasoning, asked.reply.text) == ("hm", "4")
    assert asked.watch.ttft_ms < asked.watch.answer_ttft_ms >= 80


@pytest.mark.parametrize("opening", ["<think>4?", "4?"])
def test_reasoning_inside_the_text_is_timed_apart(opening):
    watch = ask(
        stream(chunk(opening), chunk("</thi"), chunk("nk>\n"), 0.08, chunk("4"), STOP)
    ).watch
    assert watch.ttft_ms < watch.answer_ttft_ms >= 80


@pytest.mark.parametrize("thought", [chunk(reasoning="hm"), chunk("<think>hm")])
def test_reasoning_that_is_cut_off_has_no_answer_time(thought):
    asked = ask(stream(thought, chunk(finish="length"), DONE))
    assert asked.reply.finish_reason == "length"
    assert (asked.watch.ttft_ms > 0, asked.watch.answer_ttft_ms) == (True, None)


def test_a_refusal_is_a_reply():
    reply = ask(stream(chunk(refusal="I can't."), STOP, DONE)).reply
    assert (reply.text, reply.finish_reason) == ("I can't.", "refusal")


@pytest.mark.parametrize("tokens", [None, (0, 0)])
def test_missing_usage_is_unknown(tokens):
    reply = ask(answer(tokens=tokens)).reply
    assert (reply.input_tokens, reply.output_tokens, reply.cost_usd) == (None, None, None)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"completion_tokens_details": {"reasoning_tokens": 3}}, (5, 3, None, None)),
        ({"total_tokens": 145}, (45, 40, None, None)),
        ({"prompt_tokens_details": {"cached_tokens": 64}}, (5, None, 64, None)),
        ({"cost": 0}, (5, None, None, 0)),
        ({"cost": 0.25, "cost_details": {"upstream_inference_cost": 2}}, (5, None, None, 0.25)),
        (
            {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}},
            (5, None, None, 2.25),
        ),
        ({"cost": -1, "prompt_tokens_details": None}, (5, None, None, None)),
    ],
)
def test_usage(more, expected):
    reply = ask(stream(*TEXT, STOP, usage(**more))).reply
    got = (reply.output_tokens, reply.reasoning_tokens, reply.cached_tokens, reply.cost_usd)
    assert got == expected
    assert reply.cost_source == (None if reply.cost_usd is None else "actual")


def test_an_answer_that_is_not_streamed_has_no_ttft():
    asked = ask(
        whole({"choices": [{"message": {"content": "4"}, "finish_reason": "stop"}]} | COUNTS)
    )
    assert (asked.reply.text, asked.reply.output_tokens) == ("4", 5)
    assert (asked.watch.ttft_ms, asked.watch.latency_ms > 0) == (None, True)


def test_a_wrong_content_type_does_not_matter():
    plain = json.dumps({"choices": [{"message": {"content": "ok"}}]}).encode()
    assert ask(stream(b"\n ", 0.01, plain[:9], 0.01, plain[9:])).reply.text == "ok"
    assert ask(Response(answer().steps, 200, {"Content-Type": "application/json"})).watch.ttft_ms


def test_a_body_that_is_not_streamed_may_hold_an_error():
    assert ask(whole(BOOM)).failure.kind == "server_error"


def test_a_web_page_is_no_answer():
    failure = ask(Response((b"<html>Sign in</html>",), 200, {"Content-Type": "text/html"})).failure
    assert "Sign in" in str(failure)
    assert failure.kind == "broken_stream"


def test_an_endless_response_is_refused(monkeypatch):
    monkeypatch.setattr(connection, "MAX_RESPONSE_BYTES", 2**20)
    assert "over 1 MiB" in str(ask(stream(*[b"x" * 2**19] * 4, 60)).failure)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(), max_size=5), st.integers(1, 40), st.sampled_from(["\n", "\r\n"]))
def test_the_text_does_not_depend_on_how_bytes_arrive(pieces, size, end):
    lines = (f"data: {json.dumps(chunk(piece), ensure_ascii=False)}{end * 2}" for piece in pieces)
    data, reader, completion = "".join(lines).encode(), EventReader(), Completion(Stopwatch())
    for start in range(0, len(data), size):
        for event in reader.feed(data[start : start + size]):
            completion.add_event(*event)
    assert completion.reply().text == "".join(pieces)


NAMES = (
    "choices delta message content text usage cost prompt_tokens completion_tokens total_tokens"
    " error code finish_reason provider reasoning refusal metadata detail"
)
FIELDS = st.sampled_from(NAMES.split())
SHAPELESS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=4),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(SHAPELESS, st.dictionaries(FIELDS, SHAPELESS))
def test_no_json_crashes_the_reader(anything, fields):
    completion = Completion(Stopwatch())
    for event in anything, fields, {"choices": [fields, {"delta": fields}], "usage": fields}:
        completion.add_event(json.dumps(event).encode())
    reply = completion.reply()
    assert isinstance(reply.text, str)
    assert (reply.cost_usd or 0) >= 0 <= (reply.output_tokens or 0)
