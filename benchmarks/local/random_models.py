"""Models with random weights, saved as a checkpoint is. Tests use them too."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

QWEN_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% for part in message.content %}{% if part.type == 'text' %}{{ part.text }}"
    "{% else %}<|vision_start|><|{{ part.type }}_pad|><|vision_end|>{% endif %}{% endfor %}"
    "<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if enable_thinking %}<think>\n{% endif %}{% endif %}"
)
SMOL_TEMPLATE = (
    "<|im_start|>{% for message in messages %}{{ message.role | capitalize }}:"
    "{% for part in message.content %}{{ part.text or '<image>' }}{% endfor %}"
    "<end_of_utterance>\n{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)
# Large enough for a wrong picture or position to show in the logits.
TINY_TEXT = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 1024,
    "initializer_range": 0.15,
}
TINY_VISION = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
    "initializer_range": 0.15,
}
TINY_QWEN = {
    "text": TINY_TEXT,
    "rope": {"rope_theta": 100.0, "mrope_section": [4, 2, 2]},
    "vision": {
        "depth": 3,
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_heads": 2,
        "num_position_embeddings": 16,
        "deepstack_visual_indexes": [0, 1],
        "initializer_range": 0.15,
    },
    "pixels": {"shortest_edge": 32 * 32, "longest_edge": 160 * 160},
}
QWEN_2B = {
    "text": {
        "hidden_size": 2048,
        "intermediate_size": 6144,
        "num_hidden_layers": 28,
        "num_attention_heads": 16,
        "num_key_value_heads": 8,
        "head_dim": 128,
        "vocab_size": 151936,
    },
    "rope": {"rope_theta": 5e6, "mrope_section": [24, 20, 20]},
    "vision": {
        "depth": 24,
        "hidden_size": 1024,
        "intermediate_size": 4096,
        "num_heads": 16,
        "num_position_embeddings": 2304,
        "deepstack_visual_indexes": [5, 11, 17],
    },
    "pixels": {"shortest_edge": 256 * 256, "longest_edge": 4096 * 4096},
}


def save_qwen(folder: Path, shape: dict[str, Any] = TINY_QWEN, *, ends: bool = True) -> Path:
    """Unless it `ends`, it has no stop token, and every answer runs to the token limit."""
    names = ("vision_start", "vision_end", "image_pad", "video_pad", "im_start")
    tokenizer = _byte_tokenizer("<|im_end|>", [f"<|{name}|>" for name in names])
    patches = {"patch_size": 16, "merge_size": 2, "size": shape["pixels"]}
    processor = transformers.Qwen3VLProcessor(
        transformers.Qwen2VLImageProcessor(**patches),
        tokenizer,
        transformers.Qwen3VLVideoProcessor(**patches, cap_pixels_per_frame=False),
        chat_template=QWEN_TEMPLATE,
    )
    rope = {"rope_type": "default", "mrope_interleaved": True, **shape["rope"]}
    config = transformers.Qwen3VLConfig(
        text_config={"vocab_size": len(tokenizer), **shape["text"], "rope_parameters": rope},
        vision_config={**shape["vision"], "out_hidden_size": shape["text"]["hidden_size"]},
        image_token_id=processor.image_token_id,
        video_token_id=processor.video_token_id,
        vision_start_token_id=processor.vision_start_token_id,
        vision_end_token_id=processor.vision_end_token_id,
        tie_word_embeddings=True,
    )
    return _save(folder, config, processor, ends=ends)


def save_smolvlm(folder: Path) -> Path:
    names = ("<fake_token_around_image>", "<image>", "<global-img>", "<|im_start|>")
    tokenizer = _byte_tokenizer("<end_of_utterance>", list(names))
    sizes = {"size": {"longest_edge": 64}, "max_image_size": {"longest_edge": 32}}
    processor = transformers.SmolVLMProcessor(
        transformers.SmolVLMImageProcessor(**sizes),
        tokenizer,
        transformers.SmolVLMVideoProcessor(
            **sizes, video_sampling={"fps": 1, "max_frames": 8, "video_size": sizes["size"]}
        ),
        image_seq_len=4,
        chat_template=SMOL_TEMPLATE,
    )
    config = transformers.SmolVLMConfig(
        text_config={"model_type": "llama", "vocab_size": len(tokenizer), **TINY_TEXT},
        vision_config=dict(TINY_VISION),
        scale_factor=2,
        image_token_id=processor.image_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    return _save(folder, config, processor, ends=True)


def save_llava(folder: Path) -> Path:
    """A family that fast mode doesn't tune, and that has no video processor."""
    tokenizer = _byte_tokenizer("<end_of_utterance>", ["<image>"])
    processor = transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=SMOL_TEMPLATE,
    )
    config = transformers.LlavaConfig(
        text_config={"model_type": "llama", "vocab_size": len(tokenizer), **TINY_TEXT},
        vision_config={"model_type": "clip_vision_model", **TINY_VISION},
        image_token_index=processor.image_token_id,
    )
    return _save(folder, config, processor, ends=True)


def _byte_tokenizer(end: str, special: list[str]) -> Any:
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({byte: i for i, byte in enumerate(alphabet)}, merges=[]))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    inner.add_special_tokens([end, "<pad>", *special])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token=end, pad_token="<pad>"
    )


def _save(folder: Path, config: Any, processor: Any, *, ends: bool) -> Path:
    torch.manual_seed(0)
    model = transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    model.generation_config = transformers.GenerationConfig(
        eos_token_id=processor.tokenizer.eos_token_id if ends else None,
        pad_token_id=processor.tokenizer.pad_token_id,
    )
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
