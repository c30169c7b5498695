"""The loop a user would write: `generate`, one task at a time, with no pytest-vlm in it.

python loop.py MODEL TASKS.jsonl MAX_TOKENS ANSWERS.json

For `-`, tasks come from standard input. It prints a line as each one ends.
"""

import json
import sys
import time
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.video_utils import VideoMetadata

name, tasks, max_tokens, out = sys.argv[1:]
device = "cuda" if torch.cuda.is_available() else "cpu"
quick_bf16 = device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
dtype = torch.bfloat16 if quick_bf16 else torch.float32
processor = AutoProcessor.from_pretrained(name)
model = AutoModelForImageTextToText.from_pretrained(name, dtype=dtype).to(device)

answers = {}
for line in sys.stdin if tasks == "-" else Path(tasks).read_text(encoding="utf-8").splitlines():
    began = time.perf_counter()
    task, content, options = json.loads(line), [], {"return_tensors": "pt"}
    for path in task["media"]:
        if path.endswith(".avi"):
            import av

            with av.open(path) as clip:
                fps = float(clip.streams.video[0].average_rate)
                frames = [frame.to_image() for frame in clip.decode(video=0)]
            taken = [i * len(frames) // 8 for i in range(8)]
            about = VideoMetadata(
                len(frames), fps, duration=len(frames) / fps, frames_indices=taken
            )
            options |= {"video_metadata": [about], "do_sample_frames": False}
            content.append({"type": "video", "video": [frames[i] for i in taken]})
        else:
            content.append({"type": "image", "image": Image.open(path).convert("RGB")})
    decoded = time.perf_counter()
    inputs = processor.apply_chat_template(
        [{"role": "user", "content": [*content, {"type": "text", "text": task["prompt"]}]}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs=options,
    ).to(device, dtype=dtype)
    with torch.inference_mode():
        output = model.generate(**inputs, max_new_tokens=int(max_tokens), do_sample=False)
    tokens = output[0, inputs["input_ids"].shape[1] :].tolist()
    ended = time.perf_counter()
    text = processor.decode(tokens, skip_special_tokens=True).strip()
    answers[task["id"]] = {"text": text, "seconds": ended - began, "latency": ended - decoded}
    print(task["id"], flush=True)
Path(out).write_text(json.dumps(answers), encoding="utf-8")
