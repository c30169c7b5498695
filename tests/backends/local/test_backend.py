import asyncio
import gc
import json
import shutil
import threading
import weakref

import pytest

from pytest_vlm.backends.base import Context, Needs
from pytest_vlm.core.errors import Failure, UsageError
from pytest_vlm.core.exchange import Stopwatch
from pytest_vlm.core.options import Options
from tests.backends.local.asking import answers, ask, backend_for, image, opened, video

both_paths = pytest.mark.parametrize("cold", [True, False], ids=["plain", "tuned"])


@pytest.fixture
def prompts(monkeypatch):
    """The text of each prompt that reaches the model."""
    from pytest_vlm.backends.local.prompts import Prompter

    seen, prompt = [], Prompter.prompt

    def watched(prompter, *given):
        made = prompt(prompter, *given)
        seen.append(prompter.processor.decode(made.inputs["input_ids"][0]))
        return made

    monkeypatch.setattr(Prompter, "prompt", watched)
    return seen


def load_failure(backend):
    with pytest.raises(Failure) as caught:
        asyncio.run(backend.open(Needs()))
    assert (caught.value.kind, caught.value.fatal) == ("load_error", True)
    return str(caught.value)


@both_paths
def test_a_reply_is_measured_and_streamed(qwen, cold):
    pieces = []
    watch = Stopwatch(pieces.append)

    async def main():
        async with opened(backend_for(qwen)) as backend:
            return await backend.generate(ask("Red?", image(1), cold=cold, max_tokens=12), watch)

    reply = asyncio.run(main())
    assert (reply.finish_reason, reply.output_tokens) == ("length", 12)
    assert "".join(pieces).strip("\ufffd \n") == reply.text.strip("\ufffd \n") != ""
    assert 0 < watch.ttft_ms < watch.latency_ms
    assert reply.peak_memory_mib > 50
    assert 0 < reply.preprocess_ms < (watch.ttft_ms if cold else 1e9)


@both_paths
def test_a_stop_token_ends_the_answer(qwen, cold):
    every_token = list(range(270))
    (reply,) = answers(
        backend_for(qwen, parameters={"eos_token_id": every_token}), [ask(cold=cold)]
    )
    assert (reply.text, reply.finish_reason, reply.output_tokens) == ("", "stop", 1)


@both_paths
def test_odd_media_are_answered(model, cold):
    sizes = [(120, 9), (1, 1), (40, 3000), (3000, 1), (3, 3)]
    requests = [ask("?", image(1, size), cold=cold, max_tokens=1) for size in sizes]
    requests.append(ask("?", video(1), cold=cold, max_tokens=1))
    assert [reply.output_tokens for reply in answers(backend_for(model), requests)] == [1] * 6


@both_paths
def test_the_context_bounds_the_answer_and_the_task(qwen, cold):
    fits, long, pages = answers(
        backend_for(qwen),
        [
            ask("x" * 1000, max_tokens=5000, cold=cold),
            ask("x" * 1100, cold=cold),
            ask("?", *[image(1, (160, 160))] * 50, cold=cold),
        ],
    )
    assert (fits.input_tokens + fits.output_tokens, fits.finish_reason) == (1024, "length")
    for failure in (long, pages):
        assert (failure.kind, failure.transient) == ("input_error", False)
        assert "context holds 1,024" in str(failure)


def test_smolvlm_refuses_images_beside_video(smolvlm):
    (failure,) = answers(backend_for(smolvlm), [ask("?", image(1), video(1, 2))])
    assert (failure.kind, "not both" in str(failure)) == ("input_error", True)


def test_frames_carry_their_true_timestamps(smolvlm, qwen, prompts):
    uneven = video(1, 2, 3, 4, timestamps=(0.0, 1.0, 30.0, 75.0))
    for folder in (smolvlm, qwen):
        answers(backend_for(folder), [ask("?", video(1, 2))], [ask("?", uneven)])
    assert "Frame from 00:02" in prompts[0]
    assert "Frame from 00:30" in prompts[1]
    assert "Frame from 01:15" in prompts[1]
    assert "<1.0 seconds>" in prompts[2]
    assert "<52.5 seconds>" in prompts[3]


@both_paths
def test_reasoning_opened_by_the_template_shows_in_the_reply(qwen, cold):
    parameters = {"chat_template_kwargs": {"enable_thinking": True}}
    (reply,) = answers(backend_for(qwen, parameters=parameters), [ask(cold=cold)])
    assert reply.text.startswith("<think>")
    assert reply.reasoning_tokens == reply.output_tokens


@pytest.mark.parametrize(("opened_by_template", "start"), [(True, ""), (False, "<think>")])
def test_only_the_answer_is_streamed(qwen, opened_by_template, start):
    from types import SimpleNamespace as Fake

    from transformers import AutoProcessor

    from pytest_vlm.backends.local.prompts import Prompt
    from pytest_vlm.backends.local.transcript import Transcript

    processor, pieces = AutoProcessor.from_pretrained(qwen), []
    watch, model = (
        Stopwatch(pieces.append),
        Fake(prompter=Fake(processor=processor), stop_tokens=()),
    )
    transcript = Transcript(model, Prompt(None, 1, 99, opened_by_template, 0), watch)
    for token in processor.tokenizer.encode(f"{start}hm</think>\n7 €"):
        transcript.add(token)
    assert pieces == ["7", " ", "€"]
    assert transcript.reply().text == "<think>hm</think>\n7 €"
    assert watch.ttft_ms < watch.answer_ttft_ms


def test_processor_options_reach_the_processor(smolvlm):
    whole = {"processor_kwargs": {"do_image_splitting": False}}
    (tiled,) = answers(backend_for(smolvlm), [ask("?", image(1))])
    (one,) = answers(backend_for(smolvlm, parameters=whole), [ask("?", image(1))])
    assert one.input_tokens < tiled.input_tokens


def test_sampling_is_seeded_and_takes_the_plain_path(qwen):
    said = []
    context = Context(Options(fast=True), say=said.append)
    backend = backend_for(qwen, context, parameters={"temperature": 2.0})
    first, again, second = answers(backend, [ask(), ask(), ask(repetition=2)])
    assert first.text == again.text != second.text
    assert first.timing == "reused"
    assert "plain path" in said[-1]


def test_beam_search(qwen):
    (reply,) = answers(backend_for(qwen, parameters={"num_beams": 2}), [ask("?", image(1))])
    assert reply.output_tokens == 6


def test_another_family_takes_the_plain_path_and_says_so(tmp_path):
    from benchmarks.local.random_models import save_llava

    said = []
    backend = backend_for(save_llava(tmp_path / "m"), Context(Options(fast=True), say=said.append))
    one, frames, many = answers(
        backend, [ask("?", image(1)), ask("?", video(1, 2, 3)), ask("?", *[image(1)] * 9)]
    )
    assert (one.output_tokens, one.timing) == (6, "reused")
    assert [reply.input_tokens - one.input_tokens for reply in (frames, many)] == [2 * 16, 8 * 16]
    assert "plain path" in said[-1]
    assert said[-1] in backend.describe()["notes"]


def test_a_model_that_samples_by_default_is_decoded_greedily(qwen, tmp_path):
    folder = shutil.copytree(qwen, tmp_path / "sampler")
    config = json.loads((folder / "generation_config.json").read_bytes())
    config |= {"do_sample": True, "temperature": 5.0, "top_k": 20, "repetition_penalty": 1.0}
    (folder / "generation_config.json").write_text(json.dumps(config), encoding="utf-8")
    backend = backend_for(folder)
    replies = answers(backend, [ask(), ask(cold=True)]) + answers(backend_for(qwen), [ask()])
    assert len({reply.text for reply in replies}) == 1
    assert backend.describe()["notes"] == []


def test_a_deadline_stops_the_plain_path_before_its_first_token(smolvlm):
    from torch.nn.modules.module import register_module_forward_hook

    watch, layers = Stopwatch(), []

    def hook(module, inputs, output):
        if type(module).__name__.endswith("Layer"):
            layers.append(module)
            watch.cancelled = True

    async def main():
        async with opened(backend_for(smolvlm)) as backend:
            with register_module_forward_hook(hook), pytest.raises(Failure, match="stopped"):
                await backend.generate(ask("?", image(1), cold=True), watch)
            return await backend.generate(ask("?", image(1), cold=True), Stopwatch())

    assert asyncio.run(main()).output_tokens == 6
    assert len(layers) == 1


def test_the_plain_path_survives_running_out_of_memory(qwen, monkeypatch):
    import torch
    from transformers import Qwen3VLVisionModel

    monkeypatch.setattr(Qwen3VLVisionModel, "forward", lambda *a, **k: torch.empty(2**60))
    failure, reply = answers(backend_for(qwen), [ask("?", image(1), cold=True), ask(cold=True)])
    assert (failure.kind, failure.transient, reply.output_tokens) == ("out_of_memory", False, 6)


@both_paths
def test_closing_frees_the_model_and_it_opens_again(qwen, cold):
    backend, threads = backend_for(qwen), set(threading.enumerate())

    def networks():
        return [weakref.ref(o) for o in gc.get_objects() if type(o).__name__ == "Qwen3VLModel"]

    async def main():
        gc.collect()
        async with opened(backend):
            reply = await backend.generate(ask("?", image(1), cold=cold), Stopwatch())
            return reply, networks()

    reply, loaded = asyncio.run(main())
    assert [network() for network in loaded] == [None]
    assert not [t for t in set(threading.enumerate()) - threads if "memory" not in t.name]
    assert answers(backend, [ask("?", image(1), cold=cold)])[0].text == reply.text


def test_the_description_holds_no_path_and_outlives_the_load(qwen):
    answers(backend_for(qwen), [ask()])
    facts = backend_for(qwen).describe()
    assert (facts["device"], facts["dtype"]) == ("cpu", "float32")
    assert facts["decoding"] == {"do_sample": False}
    assert 0 < facts["size_b"] < 0.001
    assert len(facts["chat_template_sha256"]) == 64
    assert str(qwen.parent) not in json.dumps(facts)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dtype": "bflaot16"}, "did you mean 'bfloat16'"),
        ({"device": "gpu"}, "cuda:N"),
        ({"quantization": "q8"}, "int8"),
        ({"structured_output": "native_only"}, "can't enforce a schema"),
        ({"parameters": {"max_new_tokens": 5}}, "set `max_tokens` on the candidate"),
        ({"parameters": {"temperature": "hot"}}, "must be a number"),
        ({"adapter": "./nowhere"}, "no folder"),
    ],
)
def test_bad_settings_are_refused_at_once(qwen, settings, message):
    with pytest.raises(UsageError, match=message):
        backend_for(qwen, **settings)


def test_no_kernel_is_fetched_from_the_hub(qwen, monkeypatch):
    asked = []
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda *a, **k: asked.append(a))
    assert answers(backend_for(qwen), [ask()])[0].output_tokens == 6
    assert asked == []


@both_paths
def test_attention_never_stops_to_plan_for_a_new_length(qwen, cold):
    import torch

    allowed = set()
    with torch.nn.modules.module.register_module_forward_hook(
        lambda *_: allowed.add(torch.backends.cuda.cudnn_sdp_enabled())
    ):
        answers(backend_for(qwen), [ask("?", image(1), cold=cold)])
    assert allowed == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"no config\.json"):
        backend_for(tmp_path)


def test_a_missing_extra_is_named(qwen, monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.backend.find_spec", lambda name: None)
    with pytest.raises(UsageError, match="'local' extra"):
        backend_for(qwen)


def test_what_cannot_load_is_one_fatal_failure(qwen, tmp_path):
    from safetensors.torch import load_file, save_file

    assert "no device 'cuda:99'" in load_failure(backend_for(qwen, device="cuda:99"))
    assert "'top_k'" in load_failure(backend_for(qwen, parameters={"topk": 3}))
    assert "not available on cpu" in load_failure(backend_for(qwen, quantization="int4"))
    weights = shutil.copytree(qwen, tmp_path / "broken") / "model.safetensors"
    save_file(dict(list(load_file(qwen / weights.name).items())[:-1]), weights)
    assert "lack 1 of its weights" in load_failure(backend_for(weights.parent))
    weights.write_bytes(b"version https://git-lfs.github.com/spec/v1")
    assert str(tmp_path) not in load_failure(backend_for(weights.parent))
