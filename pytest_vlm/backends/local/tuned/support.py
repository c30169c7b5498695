"""Which models and decoding settings the tuned path serves."""

from typing import Any

import transformers

from pytest_vlm.backends.local.loading import Model
from pytest_vlm.backends.local.tuned.families import FAMILIES

STEERING = ("repetition_penalty", "no_repeat_ngram_size", "min_new_tokens")


def obstacle(model: Model) -> str | None:
    """Why this model must take the plain path, if it must."""
    config = model.network.config
    text = config.get_text_config()
    if config.model_type not in FAMILIES or text.model_type not in ("llama", "qwen3_vl_text"):
        return f"only SmolVLM and Qwen3-VL models are tuned, and this is {config.model_type}"
    if text.rope_parameters["rope_type"] in ("dynamic", "longrope"):
        return "its positions depend on the longest prompt in a batch"
    if getattr(model.network, "peft_config", None):
        return "its adapter is not merged"
    if model.decoding["do_sample"]:
        return "it samples"
    if others := model.decoding.keys() - {"do_sample", "eos_token_id", *STEERING}:
        return f"batches don't apply `{min(others)}`"
    return None


def steering(model: Model, prompt_length: int) -> list[Any]:
    """The logits processors that `generate` would apply, in its order."""
    penalty, ngram, least = map(model.decoding.get, STEERING)
    processors: list[Any] = []
    if penalty:
        processors.append(transformers.RepetitionPenaltyLogitsProcessor(penalty))
    if ngram:
        processors.append(transformers.NoRepeatNGramLogitsProcessor(ngram))
    if least and model.stop_tokens:
        stop, device = sorted(model.stop_tokens), str(model.device.torch)
        processors.append(
            transformers.MinNewTokensLengthLogitsProcessor(prompt_length, least, stop, device)
        )
    return processors
