"""Fit a small LoRA adapter to a file of one-image tasks, on a CPU, and save it in adapter/."""

import argparse
import json
import random
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor


def encode(processor, task, folder):
    """The model's inputs for a task and its answer, with only the answer to be learnt."""
    with Image.open(folder / task["media"][0]) as file:
        image = {"type": "image", "image": file.convert("RGB")}
    turns = [
        {"role": "user", "content": [image, {"type": "text", "text": task["prompt"]}]},
        {"role": "assistant", "content": [{"type": "text", "text": str(task["expected"])}]},
    ]
    as_tensors = {"tokenize": True, "return_dict": True, "return_tensors": "pt"}
    question = processor.apply_chat_template(turns[:1], add_generation_prompt=True, **as_tensors)
    inputs = processor.apply_chat_template(turns, **as_tensors)
    inputs["labels"] = inputs["input_ids"].clone()
    inputs["labels"][:, : question["input_ids"].shape[1]] = -100
    return inputs


def train(task_file, base):
    torch.manual_seed(0)
    processor = AutoProcessor.from_pretrained(base)
    processor.image_processor.do_image_splitting = False  # one tile a picture is quick enough
    model = AutoModelForImageTextToText.from_pretrained(base, dtype=torch.float32)
    model = get_peft_model(model, LoraConfig(r=8, target_modules=r".*text_model.*\.(q|v)_proj"))
    optimizer = torch.optim.AdamW((p for p in model.parameters() if p.requires_grad), lr=1e-3)
    tasks = [json.loads(line) for line in task_file.read_text(encoding="utf-8").splitlines()]
    random.Random(0).shuffle(tasks)
    for step, task in enumerate(tasks, 1):
        loss = model(**encode(processor, task, task_file.parent)).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {step}/{len(tasks)}: loss {loss.item():.3f}")
    model.save_pretrained("adapter", save_embedding_layers=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task_file", type=Path)
    parser.add_argument("--base", default="HuggingFaceTB/SmolVLM2-256M-Video-Instruct")
    train(**vars(parser.parse_args()))
