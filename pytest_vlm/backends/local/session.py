"""A loaded model, and which of its two paths each request takes."""

import hashlib
from collections import deque
from pathlib import Path
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from pytest_vlm.backends.base import Context
from pytest_vlm.backends.local.device import Device
from pytest_vlm.backends.local.files import ModelFiles
from pytest_vlm.backends.local.job import Job
from pytest_vlm.backends.local.loading import load_model
from pytest_vlm.backends.local.plain import answer_plainly
from pytest_vlm.backends.local.settings import Settings
from pytest_vlm.backends.local.source import label
from pytest_vlm.backends.local.tuned import Scheduler, obstacle

# Not cuDNN's, which plans anew for each length that it hasn't met. A task's latency would
# depend on the tasks before it, and in a batch nearly every pass has a length of its own.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Session:
    def __init__(self, files: ModelFiles, settings: Settings, context: Context) -> None:
        self.files, self.settings, self.context = files, settings, context
        self.device = Device(settings, context.worker, context.workers)
        self.model = load_model(files, settings, self.device, context.options.seed)
        self.obstacle = obstacle(self.model)
        self._plain: deque[Job] = deque()
        self._tuned: Scheduler | None = None
        if self.obstacle and context.options.fast:
            context.say(self._plain_note())
        elif context.options.fast and not context.options.warmups:
            self._tuned = Scheduler(self.model, context.say)  # laying out weights is loading too

    @property
    def busy(self) -> bool:
        return bool(self._plain) or bool(self._tuned and self._tuned.busy)

    @torch.inference_mode()
    def add(self, job: Job) -> None:
        if job.request.cold or self.obstacle:
            self._plain.append(job)
            return
        self._tuned = self._tuned or Scheduler(self.model, self.context.say)
        self._tuned.add(job)

    @torch.inference_mode()
    @sdpa_kernel(ATTENTION)
    def step(self) -> None:
        if self._tuned and self._tuned.busy:
            self._tuned.step()
            return
        if self._tuned:  # what is timed runs as transformers ships it, with no cache in memory
            self._tuned.close(restore=True)
            self._tuned = None
            self.device.release()
        answer_plainly(self.model, self._plain.popleft())

    def close(self) -> None:
        if self._tuned:
            self._tuned.close(restore=False)
        self._tuned = None
        del self.model
        self.device.release()

    def describe(self) -> dict[str, Any]:
        source, adapter = self.files.base_source, self.files.adapter_source
        template = str(self.model.prompter.processor.chat_template)
        notes = [self._plain_note()] if self.obstacle else []
        if not self.model.prompter.takes_video:
            notes.append("It has no video processor, so a video's frames are given as images.")
        facts = {
            "model": label(source),
            "revision": None if isinstance(source, Path) else source.revision,
            "adapter": label(adapter) if adapter else None,
            "architecture": type(self.model.network).__name__,
            "size_b": float(f"{self.model.parameters / 1e9:.3g}"),
            **self.device.placement,
            "threads": self.device.threads,
            "quantization": self.settings.quantization,
            "context_tokens": self.model.prompter.context,
            "decoding": self.model.decoding,
            "chat_template_sha256": hashlib.sha256(template.encode()).hexdigest(),
            "notes": notes,
        }
        return {name: fact for name, fact in facts.items() if fact is not None}

    def _plain_note(self) -> str:
        name = label(self.settings.model)
        return f"Fast mode runs {name} on the plain path, one task at a time: {self.obstacle}."
