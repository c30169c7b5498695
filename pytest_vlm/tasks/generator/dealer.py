"""Seeded chance that spreads the answers, so that guessing scores low."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from datetime import date, timedelta
from random import Random
from typing import TypeVar

from pytest_vlm.tasks.generator.scene import Question

T = TypeVar("T", bound=Hashable)
OPTIONS = 4
UNMISTAKABLE = "ACDEFHJKMNPRTUVWXY"  # no letter that passes for a digit


class Dealer(Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.given: Counter[Hashable] = Counter()

    def rarest(self, answers: Mapping[T, Hashable]) -> T:
        """Of the subjects that a question could have, one whose answer has been given least."""
        subjects = self.shuffled(answers)
        subject = min(subjects, key=lambda subject: self.given[answers[subject]])
        self.given[answers[subject]] += 1
        return subject

    def deal(self, values: Iterable[T]) -> T:
        """One of the values; none comes twice before all have come."""
        return self.rarest({value: value for value in values})

    def shuffled(self, values: Iterable[T]) -> list[T]:
        items = list(values)
        self.shuffle(items)
        return items

    def multiple_choice(self, name: str, prompt: str, answer: str, pool: Iterable[str]) -> Question:
        options = self.shuffled(dict.fromkeys(other for other in pool if other != answer))
        del options[OPTIONS - 1 :]
        place = self.rarest({place: ("option", place) for place in range(len(options) + 1)})
        options.insert(place, answer)
        return Question(name, prompt, answer, options)

    def code(self, pattern: str) -> str:
        """`pattern` with a letter for each A and a digit for each 9."""
        alphabets = {"A": UNMISTAKABLE, "9": "23456789"}
        return "".join(self.choice(alphabets.get(mark, mark)) for mark in pattern)

    def day(self) -> date:
        return date(2024, 1, 1) + timedelta(self.randrange(730))
