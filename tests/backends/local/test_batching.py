"""What the tuned path shares, and what it does when memory or a task gives out."""

import asyncio

import pytest

from pytest_vlm.backends.base import Context
from pytest_vlm.core.exchange import Stopwatch
from tests.backends.local.asking import answers, ask, backend_for, image, opened, together, video

EIGHT = [ask("Red?", image(seed)) for seed in range(8)]


@pytest.fixture
def passes(monkeypatch):
    """Calls `passes.before(sequences, ids)` ahead of each forward pass, and lists their sizes."""
    from pytest_vlm.backends.local.tuned.batch import Batch

    class Passes(list):
        def before(self, sequences, ids):
            pass

    seen, forward = Passes(), Batch._forward

    def watched(batch, ids, positions, **more):
        spans = getattr(more["packing"], "spans", None)
        sequences = len(batch.rows) + sum(span.past is not None for span in spans or ())
        seen.before(sequences, ids)
        seen.append((sequences, len(ids)))
        return forward(batch, ids, positions, **more)

    monkeypatch.setattr(Batch, "_forward", watched)
    return seen


def out_of_memory():
    import torch

    return torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def texts(outcomes):
    return [getattr(outcome, "text", None) or outcome.kind for outcome in outcomes]


def test_each_distinct_tile_is_encoded_once(smolvlm, monkeypatch):
    from pytest_vlm.backends.local.tuned.families import SmolVLM

    encoded, encode = [], SmolVLM.encode

    def counting(family, tiles):
        encoded.extend(tiles)
        return encode(family, tiles)

    monkeypatch.setattr(SmolVLM, "encode", counting)
    answers(backend_for(smolvlm), [ask("a", video(1, 1, 2, 1))], [ask("b", video(2, 3))])
    assert len(encoded) == 3


def test_media_are_preprocessed_and_read_once(qwen, passes, monkeypatch):
    from transformers import Qwen2VLImageProcessor as Images

    calls, preprocess = [], Images.preprocess
    monkeypatch.setattr(
        Images, "preprocess", lambda *a, **k: calls.append(1) or preprocess(*a, **k)
    )
    questions = [ask(prompt, image(1), max_tokens=1) for prompt in "abcd"]
    first, _ = answers(backend_for(qwen), questions[:3], questions[3:])
    (_, three), (_, one) = passes
    assert one < first[0].input_tokens
    assert three == first[0].input_tokens + 2 * one
    assert len(calls) == 1


def test_questions_that_arrive_out_of_order_still_share_their_media(qwen, passes, monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.device.max_batch", lambda device: 2)
    monkeypatch.setattr("pytest_vlm.backends.local.tuned.batch.MAX_CPU_CACHE", 0)
    requests = [ask(prompt, image(seed), max_tokens=1) for prompt in "ab" for seed in range(3)]
    whole = answers(backend_for(qwen), requests)[0].input_tokens
    assert [tokens < 2 * whole for _, tokens in passes] == [True] * 3


def test_a_batch_that_runs_out_of_memory_is_halved(qwen, passes):
    expected = texts(answers(backend_for(qwen), EIGHT))
    assert max(passes)[0] == 8

    def before(sequences, ids):
        if sequences > 3 and len(ids) == sequences:  # when decoding, so some text has been sent
            raise out_of_memory()

    passes.before = before
    said, streamed = [], [[] for _ in EIGHT]

    async def main():
        async with opened(backend_for(qwen, Context(say=said.append))) as backend:
            return await together(backend, EIGHT, [Stopwatch(s.append) for s in streamed])

    assert texts(asyncio.run(main())) == expected
    assert [line.split()[-1] for line in said if "out of memory" in line] == ["4", "2"]
    assert ["".join(pieces).strip("\ufffd \n") for pieces in streamed] == [
        text.strip("\ufffd \n") for text in expected
    ]


@pytest.mark.parametrize("kind", ["out_of_memory", "generation_error"])
def test_a_task_that_fails_alone_costs_only_itself(qwen, passes, kind):
    expected = texts(answers(backend_for(qwen), EIGHT))

    def before(sequences, ids):
        if (ids == ord("~") - ord("!")).sum() > 20:
            raise out_of_memory() if kind == "out_of_memory" else RuntimeError("bad kernel")

    passes.before = before
    with_bad = [*EIGHT[:2], ask("~" * 30, image(9)), *EIGHT[2:4]]
    first, second = answers(backend_for(qwen), with_bad, EIGHT)
    assert texts(first) == [*expected[:2], kind, *expected[2:4]]
    assert first[2].transient == (kind == "generation_error")
    assert texts(second) == expected
    assert passes[-1][0] > 4  # batches are large again


def test_free_memory_bounds_the_batch(qwen, passes, monkeypatch):
    bytes_a_token = 2 * 3 * 2 * 16 * 4
    monkeypatch.setattr(
        "pytest_vlm.backends.local.device.Device.free_bytes", lambda _: 4 * 150 * bytes_a_token
    )
    replies = answers(backend_for(qwen), EIGHT)
    assert max(passes)[0] == 150 // (replies[0].input_tokens + 6) > 1


def test_a_cancelled_request_leaves_its_batch(qwen, passes):
    requests = [ask("Red?", image(seed), max_tokens=20) for seed in range(3)]
    expected = texts(answers(backend_for(qwen), requests))
    watches = [Stopwatch() for _ in requests]
    passes.clear()
    passes.before = lambda *_: setattr(watches[0], "cancelled", len(passes) > 2)

    async def main():
        async with opened(backend_for(qwen)) as backend:
            return await together(backend, requests, watches)

    assert texts(asyncio.run(main())) == ["timeout", *expected[1:]]
    assert max(passes[5:])[0] == 2


def test_waiting_counts_against_no_deadline(qwen, passes, monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.device.max_batch", lambda device: 2)
    requests = [ask("Red?", image(seed), max_tokens=n) for seed, n in enumerate((9, 2, 2))]
    watches, queued = [Stopwatch() for _ in requests], []
    passes.before = lambda *_: queued.append([watch.queued for watch in watches])

    async def main():
        async with opened(backend_for(qwen)) as backend:
            await together(backend, requests, watches)

    asyncio.run(main())
    assert queued[0] == [False, False, True]
    assert queued[2] == [True, False, False]  # the third's prompt is read while the first waits
    assert queued[3][0] is False


def test_caches_forget_the_least_recently_used():
    from pytest_vlm.core.lru import Lru

    cache = Lru(10)
    cache.put("a", 1, 4)
    cache.put("b", 2, 4)
    cache.get("a")
    cache.put("c", 3, 4)
    assert [cache.get(key) for key in "abc"] == [1, None, 3]
    cache.put("huge", 4, 50)
    assert (cache.get("huge"), cache.bytes) == (4, 50)
