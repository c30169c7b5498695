"""The plain path: `generate` as transformers ships it, one request, nothing carried over."""

import zlib
from contextlib import ExitStack, closing

import torch
from transformers.modeling_layers import GradientCheckpointingLayer

from pytest_vlm.backends.local.device import PeakMemory
from pytest_vlm.backends.local.failures import generation_failure, is_out_of_memory
from pytest_vlm.backends.local.job import Abandoned, Job
from pytest_vlm.backends.local.loading import Model
from pytest_vlm.backends.local.transcript import Transcript
from pytest_vlm.core.exchange import Reply


def answer_plainly(model: Model, job: Job) -> None:
    starved = False
    try:
        job.finish(_generate(model, job))
    except Abandoned:
        job.drop()
    except Exception as error:
        starved = is_out_of_memory(error)
        job.fail(generation_failure(error))
    if starved:
        model.device.release()


def _generate(model: Model, job: Job) -> Reply:
    def check(*_: object) -> None:
        if job.abandoned:
            raise Abandoned

    check()
    request, device = job.request, model.device
    options = {**model.prompter.settings.generation, **model.decoding}
    if options["do_sample"]:
        draw = (model.seed, request.task_file, request.task_id, request.repetition)
        torch.manual_seed(zlib.crc32(repr(draw).encode()))
    if "stop_strings" in options:
        options["tokenizer"] = model.prompter.processor.tokenizer
    streams = options.get("num_beams", 1) == 1  # beams settle on no token before they end

    with closing(PeakMemory(device)) as memory, ExitStack() as until_first_token:
        # On a CPU the first token is many seconds away, and a deadline should not wait for it.
        for layer in model.network.modules():
            if isinstance(layer, GradientCheckpointingLayer):
                until_first_token.enter_context(layer.register_forward_pre_hook(check))
        device.synchronize()
        job.watch.start()
        prompt = model.prompter.prompt(request)
        transcript = Transcript(model, prompt, job.watch)

        class Streamer:
            def put(self, tokens: torch.Tensor) -> None:
                if tokens.ndim == 1:  # the prompt comes first, as a batch
                    transcript.add(int(tokens[0]))  # reading it waits for the device
                    until_first_token.close()
                check()

            def end(self) -> None:
                pass

        output = model.network.generate(
            **prompt.inputs.to(device.torch, dtype=device.dtype),
            **options,
            max_new_tokens=prompt.max_tokens,
            streamer=Streamer() if streams else None,
        )
        if not streams:
            start = 1 if model.network.config.is_encoder_decoder else prompt.length
            for token in output[0, start:].tolist():
                transcript.add(token)
        return transcript.reply(
            peak_memory_mib=memory.mib(), timing=None if request.cold else "reused"
        )
