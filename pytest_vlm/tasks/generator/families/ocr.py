"""Reading: posters, coloured signs, and notes to transcribe."""

from collections.abc import Iterator

from pytest_vlm.tasks.generator.canvas import BOLD, ITALIC, MONO, SANS, SERIF, Canvas, photographed
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.scene import Level, Scene, jpeg, number, png, text, with_demo, word
from pytest_vlm.tasks.generator.shapes import COLOURS, grid
from pytest_vlm.tasks.generator.words import ADJECTIVES, NOUNS, VERBS

SIZE = (768, 384)


def scenes(dealer: Dealer) -> Iterator[Scene]:
    yield with_demo(poster(dealer, "easy", SANS), "title", "room", "code")
    yield poster(dealer, "easy", SERIF)
    yield poster(dealer, "medium", ITALIC)
    yield signs(dealer, "medium", [dealer.deal(NOUNS).upper() for _ in range(4)])
    yield signs(dealer, "hard", [dealer.code("AA99-A9A9") for _ in range(4)])
    yield note(dealer, "easy", SANS, 34, lines=2)
    yield note(dealer, "medium", SERIF, 26, lines=4)
    yield note(dealer, "hard", ITALIC, 18, lines=6)


def poster(dealer: Dealer, level: Level, font: str) -> Scene:
    title = f"{dealer.deal(ADJECTIVES)} {dealer.deal(NOUNS)}".upper()
    room, code = dealer.randrange(102, 640), dealer.code("AA9-99A")
    time = f"{dealer.randrange(13, 22)}:{dealer.randrange(5, 60, 5):02}"
    canvas = Canvas(*SIZE, "#fdf8ec")
    canvas.box((0, 0), (SIZE[0], 120), dealer.choice(["#17395c", "#6b1d2f", "#1d5138"]))
    canvas.text((384, 60), title, 58, BOLD, "white", "mm")
    size = 40 if level == "easy" else 22
    for row, line in enumerate([f"Room {room}", f"Doors open at {time}", f"Ticket code {code}"]):
        canvas.text((384, 176 + 74 * row), line, size, font, anchor="mm")
    questions = [
        text("title", "What is the title at the top?", title),
        number("room", "What is the room number?", room),
        text("time", "At what time do the doors open?", time),
        text("code", "What is the ticket code?", code),
    ]
    return Scene("poster", level, [png(canvas.image())], questions)


def signs(dealer: Dealer, level: Level, labels: list[str]) -> Scene:
    colours = dealer.shuffled(["red", "green", "blue", "black"])
    canvas = Canvas(*SIZE)
    questions = []
    for colour, label, (x, y) in zip(colours, labels, grid(SIZE, 2, 2), strict=True):
        canvas.box((x - 160, y - 60), (x + 160, y + 60), COLOURS[colour])
        canvas.text((x, y), label, 44, MONO if level == "hard" else BOLD, "white", "mm")
        questions.append(text(colour, f"What is written on the {colour} sign?", label))
    return Scene("signs", level, [png(canvas.image())], questions)


def note(dealer: Dealer, level: Level, font: str, size: int, lines: int) -> Scene:
    parts = (ADJECTIVES, NOUNS, VERBS, ("the", "every", "one"), NOUNS)
    sentences = [[dealer.deal(words) for words in parts] for _ in range(lines)]
    rows = [" ".join(words).capitalize() + "." for words in sentences]
    canvas = Canvas(*SIZE)
    for row, (_, y) in zip(rows, grid((0, 280), 1, lines), strict=True):
        canvas.text((30, 52 + y), row, size, font)
    page = canvas.image()
    transcripts = ["\n".join(rows), " ".join(rows)]  # a space for a line break is no misreading
    questions = [
        text("all", "Transcribe all the text, line by line.", transcripts, "cer"),
        text("second-line", "What does the second line say?", rows[1], "cer"),
        word("first-word", "What is the first word of the first line?", sentences[0][0]),
        word("last-word", "What is the last word of the last line?", sentences[-1][-1]),
    ]
    file = jpeg(photographed(page, dealer)) if level == "hard" else png(page)
    return Scene("note", level, [file], questions)
