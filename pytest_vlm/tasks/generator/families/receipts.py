"""Receipts to JSON, held to a schema and to rules across fields."""

from collections.abc import Iterator
from typing import Any

from PIL.Image import Image

from pytest_vlm.tasks.generator.canvas import MONO, MONO_BOLD, Canvas, photographed
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Question, Scene, jpeg, png
from pytest_vlm.tasks.generator.words import ADJECTIVES, FOODS, NOUNS

PROMPT = (
    "Extract this receipt as JSON. Write the date as YYYY-MM-DD. "
    "An item's amount is the total of its line."
)
WIDTH, PITCH, CHARACTERS = 400, 30, 28


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


MONEY = {"type": "number"}
SCHEMA = _object(
    merchant={"type": "string"},
    date={"type": "string", "format": "date"},
    items={
        "type": "array",
        "items": _object(name={"type": "string"}, quantity={"type": "integer"}, amount=MONEY),
    },
    subtotal=MONEY,
    tax=MONEY,
    total=MONEY,
)
ITEMS_SUM = {
    "reduce": [{"var": "items"}, {"+": [{"var": "accumulator"}, {"var": "current.amount"}]}, 0]
}
RULES = [
    {
        "id": "total-adds-up",
        "logic": {"==": [{"+": [{"var": "subtotal"}, {"var": "tax"}]}, {"var": "total"}]},
        "critical": True,
    },
    {"id": "items-add-up", "logic": {"==": [ITEMS_SUM, {"var": "subtotal"}]}, "critical": False},
]
PLAN: tuple[tuple[Level, int], ...] = (
    *(("easy", 1), ("easy", 2), ("easy", 2)),
    *(("medium", 3), ("medium", 3), ("medium", 4)),
    *(("hard", 4), ("hard", 5)),
)


def scenes(dealer: Dealer) -> Iterator[Scene]:
    return (receipt(dealer, level, items) for level, items in PLAN)


def receipt(dealer: Dealer, level: Level, items: int) -> Scene:
    merchant = f"{dealer.deal(ADJECTIVES)} {dealer.deal(NOUNS)} Cafe".title()
    day, percent = dealer.day(), dealer.randrange(5, 13)
    bought = [
        (name, quantity := dealer.randint(1, 4), quantity * dealer.randrange(120, 900, 5))
        for name in dealer.sample(FOODS, items)
    ]
    subtotal = sum(cents for _, _, cents in bought)
    tax = (subtotal * percent + 50) // 100
    total = subtotal + tax
    expected = {
        "merchant": merchant,
        "date": str(day),
        "items": [{"name": n, "quantity": q, "amount": cents / 100} for n, q, cents in bought],
        "subtotal": subtotal / 100,
        "tax": tax / 100,
        "total": total / 100,
    }
    rule, cash = "-" * CHARACTERS, (total // 2000 + 1) * 2000
    lines = [
        f"Date: {day}" if level == "easy" else f"{day:%d %b %Y}   Table {dealer.randint(1, 9)}",
        rule,
        *(priced(f"{quantity} x {name}", cents) for name, quantity, cents in bought),
        rule,
        priced("Subtotal", subtotal),
        priced("Tax" if level == "easy" else f"Tax {percent}%", tax),
        priced("TOTAL", total),
    ]
    if level != "easy":
        lines += [priced("Cash", cash), priced("Change", cash - total)]
    page = draw(merchant, lines)
    file = jpeg(photographed(page, dealer)) if level == "hard" else png(page)
    scoring = {"type": "json", "schema": SCHEMA, "rules": RULES}
    return Scene("receipt", level, [file], [Question("", PROMPT, expected, scoring=scoring)])


def priced(label: str, cents: int) -> str:
    return f"{label:<{CHARACTERS - 8}}{cents / 100:>8.2f}"


def draw(merchant: str, lines: list[str]) -> Image:
    canvas = Canvas(WIDTH, max(540, 150 + PITCH * len(lines)), "#fffdf7")
    canvas.text((WIDTH / 2, 44), merchant, 26, MONO_BOLD, anchor="mm")
    for row, line in enumerate([*lines, "", "Thank you!".center(CHARACTERS)]):
        canvas.text((30, 96 + row * PITCH), line, 20, MONO_BOLD if "TOTAL" in line else MONO)
    return canvas.image()
