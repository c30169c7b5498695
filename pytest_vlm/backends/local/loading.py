"""Files -> a model in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import transformers
from transformers.utils import logging

from pytest_vlm.backends.local.device import Device
from pytest_vlm.backends.local.files import ModelFiles
from pytest_vlm.backends.local.int8 import quantize
from pytest_vlm.backends.local.prompts import Prompter
from pytest_vlm.backends.local.settings import Settings
from pytest_vlm.core.errors import Failure, missing_extra, suggest

# Entries of a generation config that don't steer which token comes next.
BOOKKEEPING = {
    *("_from_model_config", "transformers_version", "max_length", "max_new_tokens"),
    *("bos_token_id", "eos_token_id", "pad_token_id", "use_cache", "cache_implementation"),
    *("output_attentions", "output_hidden_states"),
}
SAMPLING = {"temperature", "top_k", "top_p", "min_p", "typical_p"}
NEUTRAL = {
    **dict.fromkeys(
        ("repetition_penalty", "length_penalty", "num_beams", "num_return_sequences"), 1
    ),
    **dict.fromkeys(("no_repeat_ngram_size", "min_length", "early_stopping", "output_scores"), 0),
}


@dataclass(frozen=True)
class Model:
    network: Any
    prompter: Prompter
    device: Device
    parameters: int
    decoding: dict[str, Any]
    """What steers `generate`: the model's own settings under the candidate's."""
    stop_tokens: frozenset[int]
    seed: int


def load_model(files: ModelFiles, settings: Settings, device: Device, seed: int) -> Model:
    with _no_progress_bars():
        # A fine-tune may have been saved with its own chat template or tokens.
        folder = files.adapter if files.adapter and _has_processor(files.adapter) else files.base
        processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        if not hasattr(processor, "image_processor") or not processor.chat_template:
            raise ValueError("it is no image-text-to-text model with a chat template")
        network = _load_network(files, settings, device)
    prompter = Prompter(processor, network.config, settings)
    parameters = network.num_parameters()
    if settings.quantization and device.kind == "cpu":
        quantize(network, prompter)
    device.release()
    stop = settings.generation.get("eos_token_id", network.generation_config.eos_token_id)
    return Model(
        network=network,
        prompter=prompter,
        device=device,
        parameters=parameters,
        decoding=_decoding(network.generation_config, settings.generation),
        stop_tokens=frozenset([stop] if isinstance(stop, int) else stop or ()),
        seed=seed if settings.seed is None else settings.seed,
    )


def _load_network(files: ModelFiles, settings: Settings, device: Device) -> Any:
    # On a GPU, transformers would download and run kernels that no manifest pins.
    options = {"use_kernels": False, **_quantization_options(settings.quantization, device)}
    if device.kind != "cpu":
        options["device_map"] = {"": device.torch}
    auto: Any = transformers.AutoModelForImageTextToText
    network, found = auto.from_pretrained(
        files.base, dtype=device.dtype, trust_remote_code=False, output_loading_info=True, **options
    )
    if missing := sorted(found["missing_keys"]):  # transformers would fill them at random
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    if files.adapter:
        if not find_spec("peft"):
            raise Failure("load_error", missing_extra("local", "a LoRA adapter"))
        from pytest_vlm.backends.local.adapter import apply_adapter

        network = apply_adapter(network, files.adapter)
    return network.eval().requires_grad_(False)


def _quantization_options(quantization: str | None, device: Device) -> dict[str, Any]:
    if quantization is None or (quantization, device.kind) == ("int8", "cpu"):
        return {}
    if device.kind != "cuda":
        problem = f"{quantization} is not available on {device.kind}"
        raise Failure("load_error", f'{problem}: use CUDA, or "int8" with device = "cpu"')
    if not find_spec("bitsandbytes"):
        raise Failure("load_error", "quantization on CUDA needs `pip install bitsandbytes`")
    bits: dict[str, Any] = {"load_in_8bit": True}
    if quantization == "int4":
        bits = {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4"}
        bits["bnb_4bit_compute_dtype"] = device.dtype
    return {"quantization_config": transformers.BitsAndBytesConfig(**bits)}


def _decoding(config: Any, wanted: dict[str, Any]) -> dict[str, Any]:
    known = config.to_dict()
    for name in wanted.keys() - known.keys():
        problem = f"`parameters` has '{name}', which transformers' generate doesn't take"
        raise Failure("load_error", f"{problem}: {suggest(name, known)}")
    own = {name: value for name, value in config.to_diff_dict().items() if name not in BOOKKEEPING}
    merged = {**own, **wanted}
    unused = () if merged["do_sample"] else SAMPLING
    return {
        name: value
        for name, value in merged.items()
        if name not in unused and value is not None and value != NEUTRAL.get(name)
    }


def _has_processor(folder: Path) -> bool:
    return (folder / "tokenizer_config.json").is_file() and any(
        folder.glob("*processor_config.json")
    )


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
