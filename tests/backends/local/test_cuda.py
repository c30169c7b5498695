"""What only a real GPU can show. Skipped without one."""

import asyncio
import json
import subprocess
import sys

import numpy as np
import pytest

from pytest_vlm.backends.base import Context
from pytest_vlm.core.exchange import Stopwatch
from pytest_vlm.records import read_run
from tests.backends.local.asking import (
    answers,
    ask,
    backend_for,
    image,
    noise,
    opened,
    recorded_logits,
    save_lora,
    together,
    video,
)
from tests.backends.local.comparing import MIXED, ROUNDING, largest_gaps

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
MIB = 2**20


@pytest.fixture(autouse=True)
def true_float32(monkeypatch):
    """cuDNN would round a convolution's inputs to TF32."""
    monkeypatch.setattr("torch.backends.cudnn.allow_tf32", False)


def first_logits(folder, request, **settings):
    vocabulary = json.loads((folder / "config.json").read_bytes())["text_config"]["vocab_size"]
    with recorded_logits(vocabulary) as logits:
        (reply,) = answers(backend_for(folder, **settings), [request])
    assert reply.output_tokens > 0
    return next(iter(logits.values()))[0]


def distance(logits, exact):
    return np.linalg.norm(logits - exact) / np.linalg.norm(exact)


def test_a_mixed_batch_and_later_questions(model):
    later = [ask("Blue?", image(1)), ask("Order?", image(2), image(1)), ask("Hm", video(4, 5))]
    assert max(largest_gaps(model, MIXED, later, device="cuda")) < ROUNDING


def test_requests_join_a_running_batch(model, monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.device.max_batch", lambda device: 3)
    monkeypatch.setattr("pytest_vlm.backends.local.tuned.packing.GROWTH", 4)
    assert max(largest_gaps(model, MIXED, device="cuda")) < ROUNDING


def test_penalties_steer_both_paths_alike(qwen):
    parameters = {"repetition_penalty": 3.0, "no_repeat_ngram_size": 2, "min_new_tokens": 3}
    assert max(largest_gaps(qwen, MIXED[:4], device="cuda", parameters=parameters)) < ROUNDING


@pytest.mark.parametrize("cold", [True, False], ids=["plain", "tuned"])
@pytest.mark.parametrize(
    ("settings", "limit"),
    [
        ({"dtype": "float32"}, 0.001),
        ({"dtype": "float16"}, 0.02),
        ({"dtype": "bfloat16"}, 0.1),
        ({"dtype": "auto", "quantization": "int8"}, 0.2),
        ({"dtype": "auto", "quantization": "int4"}, 0.8),
    ],
    ids=["float32", "float16", "bfloat16", "int8", "int4"],
)
def test_each_format_stays_close_to_the_cpu(model, settings, limit, cold):
    if "quantization" in settings:
        pytest.importorskip("bitsandbytes")
    request = ask("Red?", image(1), cold=cold)
    exact = first_logits(model, request)
    assert distance(first_logits(model, request, device="cuda", **settings), exact) < limit


@pytest.mark.parametrize(("quantization", "alpha"), [(None, 0.1), ("int8", 8), ("int4", 0.1)])
def test_an_adapter_moves_the_logits_as_on_the_cpu(qwen, tmp_path, quantization, alpha):
    """A light one, as fine-tuning leaves, is less than a step of 4-bit weights."""
    if quantization:
        pytest.importorskip("bitsandbytes")
    adapter, request = str(save_lora(qwen, tmp_path / "lora", alpha=alpha)), ask("Red?", image(1))

    def shift(**settings):
        tuned = first_logits(qwen, request, adapter=adapter, **settings)
        return tuned - first_logits(qwen, request, **settings)

    assert distance(shift(device="cuda", quantization=quantization), shift()) < 0.9


def test_the_gpu_is_the_default_and_is_emptied_on_closing(qwen):
    answers(backend_for(qwen, device=None, dtype=None), MIXED)  # cuBLAS keeps its workspace
    backend, before = backend_for(qwen, device=None, dtype=None), torch.cuda.memory_allocated()

    async def main():
        async with opened(backend):
            await together(backend, MIXED)
            reply = await backend.generate(ask("?", image(1), cold=True), Stopwatch())
            assert reply.peak_memory_mib == torch.cuda.max_memory_allocated() / MIB
            assert torch.cuda.memory_allocated() > before
            return backend.describe()

    facts = asyncio.run(main())
    assert (facts["device"], facts["processor"]) == ("cuda", torch.cuda.get_device_name())
    assert torch.cuda.memory_allocated() == before


def test_a_batch_that_really_runs_out_of_memory_is_halved(qwen):
    requests = [ask("Which colour? " * 60, image(seed)) for seed in range(128)]
    expected = answers(backend_for(qwen, device="cuda"), requests)
    said = []

    async def main():
        async with opened(backend_for(qwen, Context(say=said.append), device="cuda")) as backend:
            await together(backend, requests[:1])
            room = torch.cuda.memory_reserved() + 48 * MIB
            torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
            return await together(backend, requests)

    try:
        replies = asyncio.run(main())
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert any("out of memory" in line for line in said)
    assert [reply.text for reply in replies] == [reply.text for reply in expected]


@pytest.mark.parametrize(("workers", "timing"), [("auto", "isolated"), ("2", "concurrent")])
def test_workers_that_share_a_gpu_say_so(qwen, tmp_path, workers, timing):
    if torch.cuda.device_count() > 1:
        pytest.skip("each would get its own")
    for number in range(6):
        noise(number).save(tmp_path / f"{number}.png")
    lines = [{"id": str(n), "prompt": "Red?", "media": [f"{n}.png"]} for n in range(6)]
    (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "tasks.jsonl", "-n", workers, "--vlm-out=run"]
    command += [f"--vlm-backend=hf:{qwen}", "--vlm-max-tokens=4"]
    subprocess.run(command, cwd=tmp_path, check=True)
    records = [r for r in read_run(tmp_path / "run").records if r.phase == "measure"]
    assert [(r.output_tokens, r.timing) for r in records] == [(4, timing)] * 6
