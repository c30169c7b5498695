"""Fast mode gives the plain path's answers. Random weights can answer alike, so logits decide."""

import json

import numpy as np
import pytest

from tests.backends.local.asking import (
    answers,
    ask,
    backend_for,
    image,
    noise,
    recorded_logits,
    video,
)
from tests.backends.local.comparing import MIXED, ROUNDING, largest_gaps

TUNED = "pytest_vlm.backends.local.tuned"


@pytest.mark.parametrize("by_matmuls", [False, True], ids=["sdpa", "matmuls"])
def test_one_mixed_batch(model, by_matmuls, monkeypatch):
    monkeypatch.setattr(f"{TUNED}.attention._by_matmuls", lambda query: by_matmuls)
    monkeypatch.setattr(f"{TUNED}.attention.CAUSAL_BLOCK", 48)
    monkeypatch.setattr(f"{TUNED}.attention.SUM_BLOCK", 64)
    monkeypatch.setattr(f"{TUNED}.attention.SCORES_A_BLOCK", 1)
    monkeypatch.setattr(f"{TUNED}.packing.GROWTH", 4)
    assert max(largest_gaps(model, MIXED)) < ROUNDING


def test_later_questions_use_kept_prefixes_and_tiles(model):
    later = [ask("Blue?", image(1)), ask("Order?", image(2), image(1)), ask("Hm", video(4, 5))]
    assert max(largest_gaps(model, MIXED[:3] + MIXED[6:7], later)) < ROUNDING


def test_requests_join_a_running_batch(model, monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.device.max_batch", lambda device: 3)
    assert max(largest_gaps(model, MIXED)) < ROUNDING


def test_tiles_spread_over_cores(model, monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.device.CORES", 2)
    assert max(largest_gaps(model, [ask("Red?", image(1), image(2), image(3), max_tokens=1)])) < (
        ROUNDING
    )


def test_tiles_batched_as_on_a_gpu(model, monkeypatch):
    monkeypatch.setattr(
        f"{TUNED}.vision.Vision._batches", lambda self, tiles: [tiles][: len(tiles)]
    )
    monkeypatch.setattr(f"{TUNED}.kernels._packs", lambda device: False)
    assert max(largest_gaps(model, MIXED)) < ROUNDING


@pytest.mark.parametrize("avx512", [True, False])
def test_the_vision_encoder_is_packed_only_with_avx512(model, monkeypatch, avx512):
    from pytest_vlm.backends.local.tuned import kernels

    if not kernels.cpu_has("avx2"):
        pytest.skip("packing needs x86")
    fused, forward = set(), kernels.PackedLinear.forward
    monkeypatch.setattr(kernels, "cpu_has", lambda feature: avx512 or feature == "avx2")
    monkeypatch.setattr(
        kernels.PackedLinear, "forward", lambda self, x: fused.add(self.gelu) or forward(self, x)
    )
    assert max(largest_gaps(model, MIXED[:3])) < ROUNDING
    assert fused == {False, avx512}


def test_images_and_video_in_one_task(qwen):
    requests = [ask("Both", video(1, 2), image(3)), ask("Both", image(4), video(5, 6), image(7))]
    assert max(largest_gaps(qwen, requests)) < ROUNDING


def test_penalties_steer_both_paths_alike(qwen):
    parameters = {"repetition_penalty": 3.0, "no_repeat_ngram_size": 2, "min_new_tokens": 3}
    assert max(largest_gaps(qwen, MIXED[:4], parameters=parameters)) < ROUNDING
    steered = answers(backend_for(qwen, parameters=parameters), MIXED[:4])
    assert [r.text for r in steered] != [r.text for r in answers(backend_for(qwen), MIXED[:4])]


def test_swapped_pictures_are_noticed(model, monkeypatch):
    from pytest_vlm.backends.local.tuned.vision import Vision

    features = Vision.features
    monkeypatch.setattr(Vision, "features", lambda *given: features(*given)[::-1])
    assert min(largest_gaps(model, [MIXED[0], MIXED[2]])) > 20 * ROUNDING


@pytest.mark.parametrize("stage", ["prompt", "decoding"])
def test_wrong_positions_are_noticed(model, stage, monkeypatch):
    from pytest_vlm.backends.local.tuned.batch import Batch

    forward = Batch._forward

    def shifted(batch, ids, positions, **more):
        if (len(ids) > 1) == (stage == "prompt"):
            positions = positions.clone()
            positions[..., -1] += 1
        return forward(batch, ids, positions, **more)

    monkeypatch.setattr(Batch, "_forward", shifted)
    assert largest_gaps(model, MIXED[:1])[0] > 20 * ROUNDING


def test_lost_deepstack_features_are_noticed(qwen, monkeypatch):
    from pytest_vlm.backends.local.tuned.families import Qwen3VL

    encode = Qwen3VL.encode
    monkeypatch.setattr(Qwen3VL, "encode", lambda *given: [f[:1] for f in encode(*given)])
    assert largest_gaps(qwen, MIXED[:1])[0] > 20 * ROUNDING


def test_the_plain_path_is_the_loop_a_user_would_write(model):
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor

    (reply,) = answers(backend_for(model), [ask("Red?", image(1), cold=True)])
    processor = AutoProcessor.from_pretrained(model)
    network = AutoModelForImageTextToText.from_pretrained(model, dtype=torch.float32)
    content = [{"type": "image", "image": noise(1)}, {"type": "text", "text": "Red?"}]
    inputs = processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    length = inputs["input_ids"].shape[1]
    tokens = network.generate(**inputs, max_new_tokens=6, do_sample=False)[0, length:]
    assert reply.text == processor.decode(tokens, skip_special_tokens=True).strip()
    assert (reply.input_tokens, reply.output_tokens, reply.timing) == (length, len(tokens), None)


def test_bfloat16_rounds_alike_alone_and_in_company():
    """A last bit can decide a near tie, and a resumed run batches its tasks differently."""
    import torch

    from pytest_vlm.backends.local.tuned import attention, kernels

    if not attention._matmuls_beat_sdpa():
        pytest.skip("these kernels are for AVX-512 BF16 without AMX")
    torch.manual_seed(0)
    linear = kernels.PackedLinear(torch.nn.Linear(2560, 960).bfloat16().requires_grad_(False))
    rows = torch.randn(64, 2560).bfloat16()
    alone, in_pairs = (torch.cat([linear(part) for part in rows.split(n)]) for n in (1, 2))
    assert alone.equal(in_pairs)

    query, key, value = (torch.randn(16, 5, n, 64).bfloat16() for n in (24, 1536, 1536))
    mask = torch.zeros(1536).bfloat16().index_fill(0, torch.arange(900, 1536), -torch.inf)
    short, long = (
        attention.masked(query, key[:, :, :n], value[:, :, :n], mask[:n], 0.125)
        for n in (1024, 1536)
    )
    assert short.equal(long)


def test_int8_stays_close_and_ignores_batch_mates(model):
    from pytest_vlm.backends.local.device import cpu_has

    if not cpu_has("avx2"):
        pytest.skip("int8 needs x86")
    vocabulary = json.loads((model / "config.json").read_bytes())["text_config"]["vocab_size"]

    def first_logits(requests, **settings):
        with recorded_logits(vocabulary) as logits:
            answers(backend_for(model, **settings), requests)
        return next(iter(logits.values()))[0]

    exact = first_logits(MIXED[:1])
    alone = first_logits(MIXED[:1], quantization="int8")
    assert 1e-4 < np.linalg.norm(alone - exact) / np.linalg.norm(exact) < 0.2
    assert np.abs(first_logits(MIXED[:3], quantization="int8") - alone).max() < ROUNDING
