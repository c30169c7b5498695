"""A receipt-extraction project that runs without a model or a key.

Its answers, times and prices are made up, to show a cheap candidate falling at the schema gate.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_vlm.operations.templates import template
from pytest_vlm.tasks.generator.bundle import Bundle
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.families import receipts

Receipt = dict[str, Any]
Slip = Callable[[Receipt], Receipt]


def _total_as_text(receipt: Receipt) -> Receipt:
    return receipt | {"total": f"${receipt['total']:.2f}"}


def _date_as_printed(receipt: Receipt) -> Receipt:
    return receipt | {"date": "/".join(reversed(receipt["date"].split("-")))}


def _short_name(receipt: Receipt) -> Receipt:
    return receipt | {"merchant": receipt["merchant"].removesuffix(" Cafe")}


def _lost_row(receipt: Receipt) -> Receipt:
    return receipt | {"items": receipt["items"][:-1]}


# By candidate: USD per million tokens in and out, milliseconds a token, and slips by receipt.
PRETENDERS: dict[str, tuple[float, float, int, dict[int, Slip]]] = {
    "made-up-small": (0.1, 0.4, 5, {4: _total_as_text, 7: _lost_row, 14: _date_as_printed}),
    "made-up-large": (1.0, 4.0, 14, {15: _short_name}),
}


def write_example(folder: Path) -> list[str]:
    """Write the project into `folder`, and return the arguments that make pytest run it."""
    dealer, bundle = Dealer("example"), Bundle()
    tasks = bundle.add("receipts", [*receipts.scenes(dealer), *receipts.scenes(dealer)])
    bundle.write(folder / "tasks", overwrite=True)
    (folder / "answers").mkdir(exist_ok=True)
    for name in PRETENDERS:
        answers = [_answer(name, number, task, dealer) for number, task in enumerate(tasks, 1)]
        lines = "".join(json.dumps(answer) + "\n" for answer in answers)
        (folder / "answers" / f"{name}.jsonl").write_text(lines, encoding="utf-8", newline="\n")
    config = folder / "pyproject.toml"
    config.write_text(template("example.toml"), encoding="utf-8", newline="\n")
    return [
        f"--config-file={config}",
        str(folder / "tasks"),
        *(f"--vlm-backend={name}" for name in PRETENDERS),
        "--vlm-require=any",
    ]


def _answer(name: str, number: int, task: dict[str, Any], dealer: Dealer) -> dict[str, Any]:
    price_in, price_out, token_ms, slips = PRETENDERS[name]
    response = json.dumps(slips.get(number, dict)(task["expected"]))
    tokens_in, tokens_out = 1100, len(response) // 3
    ttft_ms = token_ms * dealer.randrange(30, 50)
    return {
        "task_id": task["id"],
        "response": response,
        "timing": "isolated",
        "ttft_ms": ttft_ms,
        "latency_ms": ttft_ms + token_ms * tokens_out,
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "cost_usd": round((tokens_in * price_in + tokens_out * price_out) / 1e6, 7),
        "cost_source": "estimated",
    }
