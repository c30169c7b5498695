"""A request -> the model's input, through its own processor and chat template."""

import math
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers.video_utils import VideoMetadata

from pytest_vlm.backends.local.failures import describe, is_out_of_memory
from pytest_vlm.backends.local.settings import Settings
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Clip, Request, Visual

MAX_ASPECT = 200  # Qwen's processors refuse anything thinner
MANY_IMAGES = 8


@dataclass(frozen=True)
class Prompt:
    inputs: Any
    length: int
    max_tokens: int
    thinking: bool
    """The chat template opened a reasoning block."""
    preprocess_ms: float


class Prompter:
    def __init__(self, processor: Any, config: Any, settings: Settings) -> None:
        self.processor = processor
        self.settings = settings
        self.context: int | None = getattr(
            config.get_text_config(), "max_position_embeddings", None
        )
        self.takes_video = getattr(processor, "video_processor", None) is not None

    def prompt(self, request: Request, processor: Any = None) -> Prompt:
        """`processor` stands in for the model's own."""
        started = perf_counter()
        try:
            inputs = self._process(request, processor or self.processor)
        except Exception as error:
            if isinstance(error, Failure) or is_out_of_memory(error):
                raise
            message = f"the model's processor refused this task: {describe(error)}"
            raise Failure("input_error", message) from None
        ids = inputs["input_ids"][0]
        self._check_room(len(ids))
        return Prompt(
            inputs=inputs,
            length=len(ids),
            max_tokens=min(request.max_tokens, (self.context or 2**62) - len(ids)),
            thinking=self.processor.tokenizer.decode(ids[-8:]).rstrip().endswith("<think>"),
            preprocess_ms=(perf_counter() - started) * 1000,
        )

    def _process(self, request: Request, processor: Any) -> Any:
        content: list[dict[str, Any]] = []
        images, videos = [], []
        for visual in request.visuals:
            if visual.clip and self.takes_video:
                frames, metadata = self._video(visual, visual.clip)
                content.append({"type": "video", "video": frames})
                videos.append(metadata)
            else:
                pictures = [_not_too_thin(picture.image()) for picture in visual.pictures]
                content += [{"type": "image", "image": picture} for picture in pictures]
                images += pictures
        self._check_media(images, videos)
        messages = [{"role": "user", "content": [*content, _text(request.prompt)]}]
        if request.system:
            messages.insert(0, {"role": "system", "content": [_text(request.system)]})
        # Never empty, or SmolVLM's processor warns about options that it adds itself.
        options = {**self.settings.processor_kwargs, "return_tensors": "pt"}
        if videos:
            options |= {"video_metadata": videos, "do_sample_frames": False}
        return processor.apply_chat_template(
            messages,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs=options,
            # An "<image>" in a question stays text.
            sanitize_control_tokens="<" in f"{request.system}{request.prompt}",
            **self.settings.template_kwargs,
        )

    def specimen(self, image: Image.Image, text: str) -> Any:
        """The input for one picture, left in one piece, and a text."""
        splits = hasattr(self.processor.image_processor, "do_image_splitting")
        return self.processor.apply_chat_template(
            [{"role": "user", "content": [{"type": "image", "image": image}, _text(text)]}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"do_image_splitting": False} if splits else {},
        )

    def _video(self, visual: Visual, clip: Clip) -> tuple[torch.Tensor, VideoMetadata]:
        frames = [np.asarray(_not_too_thin(picture.image())) for picture in visual.pictures]
        fps, indices, total = clip.fps, list(clip.indices), clip.total_frames
        # Processors write index / fps into the prompt, which a variable frame rate would falsify.
        if any(abs(at * fps - i) > 0.5 for i, at in zip(indices, clip.timestamps, strict=True)):
            fps, total = 1000, round(clip.duration * 1000)
            indices = [round(at * 1000) for at in clip.timestamps]
        while len(frames) < getattr(self.processor.video_processor, "temporal_patch_size", 1):
            frames.append(frames[-1])
            indices.append(indices[-1])
        height, width, _ = frames[0].shape
        metadata = VideoMetadata(total, fps, width, height, clip.duration, frames_indices=indices)
        return torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2), metadata

    def _check_media(self, images: list[Image.Image], videos: list[VideoMetadata]) -> None:
        if images and videos and "pixel_values" in self.processor.video_processor.model_input_names:
            raise Failure("input_error", "this model takes images or videos in a task, not both")
        count = getattr(self.processor, "_get_num_multimodal_tokens", None)
        if count and len(images) > MANY_IMAGES:  # refused before their tiles fill the memory
            sizes = [(image.height, image.width) for image in images]
            tokens = count(image_sizes=sizes, **self.settings.processor_kwargs).num_image_tokens
            self._check_room(sum(tokens))

    def _check_room(self, tokens: int) -> None:
        if self.context and tokens >= self.context:
            raise Failure(
                "input_error",
                f"the task takes {tokens:,} tokens and the model's context holds {self.context:,}: "
                "use fewer pages, images or `video_frames`, or a shorter prompt",
            )


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _not_too_thin(image: Image.Image) -> Image.Image:
    least = math.ceil(max(image.size) / MAX_ASPECT)
    if min(image.size) >= least:
        return image
    least *= 2  # clear of the limit, since processors round
    border = (0, 0, max(0, least - image.width), max(0, least - image.height))
    return ImageOps.expand(image, border, fill="white")
