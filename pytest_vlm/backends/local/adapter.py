"""LoRA adapters."""

from pathlib import Path
from typing import Any

from peft import PeftConfig, PeftModel


def apply_adapter(network: Any, folder: Path) -> Any:
    """The network with the adapter folded into its weights, so it runs as fast as its base."""
    config = PeftConfig.from_pretrained(str(folder))
    config.inference_mode = True
    tuned = PeftModel(network, config)
    loaded = tuned.load_adapter(str(folder), "default", torch_device="cpu")
    # Left to itself peft would carry on, and the base would be scored under the adapter's name.
    if strays := [*loaded.unexpected_keys, *loaded.missing_keys]:
        raise ValueError(f"the adapter was trained for another model: {strays[0]} doesn't fit")
    # Folded into quantized weights, a light adapter would be rounded away, so there it stays apart.
    quantized = getattr(network, "is_quantized", False)
    adapted = tuned.get_base_model() if quantized else tuned.merge_and_unload()
    vars(adapted).pop("peft_config", None)
    return adapted
