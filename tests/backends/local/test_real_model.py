"""Real SmolVLM2-256M weights, through pytest as a user runs it."""

import json
import subprocess
import sys

import pytest
from PIL import Image, ImageDraw

from pytest_vlm.records import read_run

CONFIG = """
[candidates.smol]
backend = "smolvlm2-256m"
parameters.processor_kwargs.size.longest_edge = 512  # one tile a picture, to be quick
"""


@pytest.mark.real_model
def test_it_reads_and_a_rerun_loads_nothing(tmp_path):
    lines = []
    for word, colour in (("HELLO", "red"), ("WORLD", "blue")):
        picture = Image.new("RGB", (512, 512), colour)
        ImageDraw.Draw(picture).text((70, 190), word, fill="white", font_size=110)
        picture.save(tmp_path / f"{word}.png")
        for prompt, answer in (
            ("What is written?", word),
            ("What color is the background?", colour),
        ):
            line = {"id": answer, "prompt": prompt, "media": f"{word}.png", "expected": [answer]}
            lines.append(json.dumps({**line, "scoring": {"type": "keywords"}, "max_tokens": 20}))
    (tmp_path / "tasks.jsonl").write_text("\n".join(lines), encoding="utf-8")
    (tmp_path / "vlm.toml").write_text(CONFIG, encoding="utf-8")

    def run(out, *options):
        command = [sys.executable, "-X", "importtime", "-m", "pytest", "tasks.jsonl", "-s"]
        command += ["--vlm-config=vlm.toml", "--vlm-backend=smol", "--vlm-fast", f"--vlm-out={out}"]
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout.decode(errors="replace")
        return read_run(tmp_path / out).records, b" torch\n" in done.stderr.replace(b"\r", b"")

    records, imported_torch = run("first", "--vlm-fail-under=1", "--vlm-time-sample=1")
    fast = {record.task_id: record.response for record in records if record.phase == "measure"}
    (timed,) = (record for record in records if record.phase == "time_sample")
    assert (timed.timing, timed.response, imported_torch) == ("isolated", fast[timed.task_id], True)
    assert timed.preprocess_ms < timed.ttft_ms < timed.latency_ms

    records, imported_torch = run("second")
    assert {record.task_id: record.response for record in records} == fast
    assert {(record.cached, record.timing) for record in records} == {(True, "reused")}
    assert not imported_torch
