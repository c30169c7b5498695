"""Eight noisy 800x600 pages on SmolVLM2-500M: no two of their 104 tiles are alike."""

import base64
import json
import statistics
import time
import urllib.request
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks import llama_cpp
from benchmarks.local import floor
from benchmarks.local.overhead import overhead
from benchmarks.local.rig import (
    Line,
    Loop,
    Ours,
    new_folder,
    run_loop,
    run_ours,
    same_texts,
    smolvlm2,
)
from benchmarks.rows import Row

PAGES, MAX_TOKENS = 8, 32
NEAR_FLOOR = 1.3
LIMIT = f"--vlm-max-tokens={MAX_TOKENS}"
NAMES = ("Anna", "Boris", "Chen", "Dara", "Emil", "Farah", "Gus", "Hana")
CITIES = ("Oslo", "Lima", "Cairo", "Delhi", "Paris", "Tokyo", "Quito", "Rome")


@cache
def all_questions() -> list[Line]:
    """Four a page."""
    folder, lines = new_folder(), []
    for number in range(PAGES):
        random = np.random.default_rng(number)
        fields = {
            "invoice number": str(random.integers(1000, 9999)),
            "customer": NAMES[number],
            "city": CITIES[number],
            "total": f"{random.uniform(10, 900):.2f}",
        }
        page = Image.fromarray(random.integers(215, 256, (600, 800, 3), dtype=np.uint8))
        text = "\n".join(f"{name.capitalize()}: {value}" for name, value in fields.items())
        ImageDraw.Draw(page).text((60, 80), text, fill="black", font_size=56, spacing=60)
        page.save(path := folder / f"{number}.png")
        for name, value in fields.items():
            line = {"id": f"{number}-{name.split()[0]}", "media": [str(path)], "expected": [value]}
            lines.append(
                {**line, "prompt": f"What is the {name}?", "scoring": {"type": "keywords"}}
            )
    return lines


def one_each() -> list[Line]:
    return [all_questions()[4 * page + page % 4] for page in range(PAGES)]


@cache
def _loop() -> Loop:
    return run_loop(one_each(), smolvlm2(), MAX_TOKENS)


@cache
def _one_each(backend: str) -> Ours:
    return run_ours(one_each(), backend, "--vlm-fast", LIMIT)


def _times_the_floor() -> float:
    return _one_each("smolvlm2").working_seconds / PAGES / floor.page_seconds()


def beside_loop(work: str, ours: Ours, loop: Loop, loop_seconds: float, target: float) -> Row:
    """Where the loop itself runs near the processor's peak, the floor judges instead."""
    same, compared = same_texts(ours.texts, loop.texts)
    ratio = loop_seconds / ours.seconds
    measured = f"{ratio:.1f} times: {ours.seconds:.0f} s against {loop_seconds:.0f} s"
    if ratio < target:
        measured += f"; a page takes {_times_the_floor():.2f} times the floor"
    # bfloat16 rounds differently in other kernels, which now and then rewords an answer.
    agree = same >= 0.85 * compared
    return Row(
        work,
        f"{target} times as fast as the plain loop, or near the floor",
        f"{measured}; {same} of {compared} answers word for word",
        agree and (ratio >= target or _times_the_floor() <= NEAR_FLOOR),
    )


def fast_mode() -> Iterator[Row]:
    four, loop = run_ours(all_questions(), "smolvlm2", "--vlm-fast", LIMIT), _loop()
    scaled = loop.scaled_to(all_questions())
    yield beside_loop("Eight pages, four questions each", four, loop, scaled, 5)
    one = _one_each("smolvlm2")
    yield beside_loop("Eight pages, one question each", one, loop, loop.seconds, 1.5)


def beside_llama_cpp() -> Iterator[Row]:
    from pytest_vlm.backends.local.device import cpu_has

    ours = _one_each("smolvlm2")
    page = ours.working_seconds / PAGES
    formats = ["bf16"] if cpu_has("avx512_bf16") else ["f16", "q8_0"]
    theirs, outtype, texts = min(_llama_cpp(outtype) for outtype in formats)
    same, compared = same_texts(ours.texts, texts)
    yield Row(
        "A page, loading left out",
        "twice as fast as llama.cpp, or near the floor",
        f"{theirs / page:.1f} times: {page:.1f} s against {theirs:.1f} s in {outtype}; "
        f"{_times_the_floor():.2f} times the floor of {floor.page_seconds():.1f} s; "
        f"{same} of {compared} answers word for word",
        theirs / page >= 2 or _times_the_floor() <= NEAR_FLOOR,
    )


def int8() -> Iterator[Row]:
    usual, small = _one_each("smolvlm2"), _one_each("int8")
    ratio = usual.working_seconds / small.working_seconds
    yield Row(
        "A page in int8",
        "a further 1.2 times, in less memory",
        f"{ratio:.2f} times: {small.working_seconds / PAGES:.1f} s; "
        f"{small.peak_mib:.0f} MiB against {usual.peak_mib:.0f}; "
        f"score {small.score:.2f} against {usual.score:.2f}",
        ratio >= 1.2 and small.peak_mib < usual.peak_mib,
    )


def measure_mode() -> Iterator[Row]:
    yield overhead("Measure mode's latency", all_questions()[:24], smolvlm2(), MAX_TOKENS)


def _llama_cpp(outtype: str) -> tuple[float, str, dict[str, str]]:
    """The median time of a page, over half of them."""
    seconds, texts = [], {}
    with llama_cpp.serve(outtype=outtype) as base_url:
        for line in one_each()[: PAGES // 2]:
            data = base64.b64encode(Path(line["media"][0]).read_bytes()).decode()
            content = [
                {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}},
                {"type": "text", "text": line["prompt"]},
            ]
            body = {"messages": [{"role": "user", "content": content}], "temperature": 0}
            request = urllib.request.Request(
                f"{base_url}/chat/completions",
                json.dumps({**body, "max_tokens": MAX_TOKENS}).encode(),
                {"Content-Type": "application/json"},
            )
            started = time.perf_counter()
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as reply:
                texts[line["id"]] = json.load(reply)["choices"][0]["message"]["content"].strip()
            seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), outtype, texts
