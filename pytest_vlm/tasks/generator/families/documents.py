"""Key-value documents, in which the field asked for stands beside one that looks like it."""

from collections.abc import Iterator
from datetime import timedelta

from pytest_vlm.tasks.generator.canvas import BOLD, GREY, PALE, Canvas, photographed
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Question, Scene, jpeg, number, png, text, word
from pytest_vlm.tasks.generator.shapes import grid
from pytest_vlm.tasks.generator.words import CITIES, FIRST_NAMES, SURNAMES

WIDTH, HEIGHT, HEADER = 720, 520, 80
Form = tuple[dict[str, str], list[Question]]
"""The printed fields by label, and questions about them."""


def scenes(dealer: Dealer) -> Iterator[Scene]:
    levels: tuple[Level, ...] = ("easy", "medium", "hard")
    for level in levels:
        for kind, fill_in in (("invoice", invoice), ("waybill", waybill)):
            fields, questions = fill_in(dealer)
            canvas = Canvas(WIDTH, HEIGHT)
            canvas.box((0, 0), (WIDTH, HEADER - 10), PALE)
            canvas.text((30, 36), kind.upper(), 34, BOLD)
            if level == "easy":
                draw_rows(canvas, fields)
            else:
                draw_cells(canvas, fields, 24 if level == "medium" else 16)
            page = canvas.image()
            file = jpeg(photographed(page, dealer)) if level == "hard" else png(page)
            yield Scene(kind, level, [file], questions)


def invoice(dealer: Dealer) -> Form:
    issued = dealer.day()
    paid, due = dealer.randrange(2000, 40000), dealer.randrange(50000, 250000)
    fields = {
        "Invoice number": dealer.code("INV-99999"),
        "Order number": dealer.code("PO-99999"),
        "Customer": person(dealer),
        "Salesperson": person(dealer),
        "Issue date": str(issued),
        "Due date": str(issued + timedelta(dealer.randrange(10, 60))),
        "Amount paid": f"${paid / 100:,.2f}",
        "Balance due": f"${due / 100:,.2f}",
    }
    return fields, [
        text("number", "What is the invoice number?", fields["Invoice number"]),
        text("customer", "Who is the customer?", fields["Customer"], "anls"),
        text("due-date", "What is the due date?", fields["Due date"]),
        number("balance", "What is the balance due?", due / 100),
        number("paid", "How much has been paid?", paid / 100),
    ]


def waybill(dealer: Dealer) -> Form:
    net = dealer.randrange(40, 700)
    gross, parcels = net + dealer.randrange(8, 60), dealer.deal(range(2, 20))
    fields = {
        "Sender": person(dealer),
        "Recipient": person(dealer),
        "Origin": dealer.deal(CITIES),
        "Destination": dealer.deal(CITIES),
        "Net weight": f"{net / 10} kg",
        "Gross weight": f"{gross / 10} kg",
        "Tracking code": dealer.code("AA9999A99"),
        "Parcels": str(parcels),
    }
    return fields, [
        text("recipient", "Who is the recipient?", fields["Recipient"], "anls"),
        word("destination", "Which city is the shipment going to?", fields["Destination"]),
        text("tracking", "What is the tracking code?", fields["Tracking code"]),
        number("weight", "What is the gross weight in kg?", gross / 10),
        number("parcels", "How many parcels are there?", parcels),
    ]


def person(dealer: Dealer) -> str:
    return f"{dealer.deal(FIRST_NAMES)} {dealer.deal(SURNAMES)}"


def draw_rows(canvas: Canvas, fields: dict[str, str]) -> None:
    places = grid((WIDTH, HEIGHT - HEADER), 1, len(fields))
    for (label, value), (_, y) in zip(fields.items(), places, strict=True):
        canvas.text((30, HEADER + y), f"{label}:", 26, BOLD)
        canvas.text((310, HEADER + y), value, 26)


def draw_cells(canvas: Canvas, fields: dict[str, str], size: int) -> None:
    places = grid((WIDTH, HEIGHT - HEADER - 10), 2, len(fields) // 2)
    for (label, value), (x, y) in zip(fields.items(), places, strict=True):
        canvas.box((x - 160, HEADER + y - 44), (x + 160, HEADER + y + 44), None, GREY)
        canvas.text((x - 146, HEADER + y - 22), label, size * 3 // 4 + 1, fill=GREY)
        canvas.text((x - 146, HEADER + y + 14), value, size)
