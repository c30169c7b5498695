"""One model on two servers: python compare.py MODEL FIRST_URL SECOND_URL"""

import sys
from pathlib import Path

from stand_in import serve

import pytest_vlm

TASKS = Path(__file__).parents[2] / "tasks" / "ocr.jsonl"
# What each server runs on, and what it costs in USD an hour. Put your own here.
HARDWARE = {"small-gpu": 0.80, "large-gpu": 3.20}


def compare(model: str, *urls: str) -> None:
    candidates = [
        {
            "name": hardware,
            "backend": f"openai:{model}@{url}",
            "hardware": hardware,
            "price": {"hour": dollars},
        }
        for (hardware, dollars), url in zip(HARDWARE.items(), urls, strict=True)
    ]
    results = pytest_vlm.run([TASKS], candidates, report=True)
    for name, figures in results.summary.candidates.items():
        latency, cost = figures.latency_ms, figures.cost_per_item
        if figures.error_rate or latency.p95 is None or cost is None:
            sys.exit(f"{name} did not answer every task: see {results.path / 'report.html'}")
        print(
            f"{name}: score {figures.score:.2f}, median {latency.p50:.0f} ms, "
            f"p95 {latency.p95:.0f} ms, ${cost * 1000:.3f} per 1,000 tasks"
        )
    print(results.summary.verdict)
    print(results.path / "report.html")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        compare(*sys.argv[1:])
    elif len(sys.argv) == 1:
        print("No servers were named, so two stand-ins answer: the figures mean nothing.")
        with serve(seconds=0.05) as slow, serve(seconds=0.01) as quick:
            compare("stand-in", slow, quick)
    else:
        sys.exit(__doc__)
