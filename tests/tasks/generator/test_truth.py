"""Answers checked against the pixels that a model gets, by a reader that shares no drawing code."""

import re
from typing import NamedTuple

import numpy as np
import pytest
from PIL import ImageColor

from pytest_vlm.core.candidate import Asking
from pytest_vlm.media import MediaStore
from pytest_vlm.tasks.generator.shapes import COLOURS
from tests.tasks.generator.folders import SHIPPED, load

FILL = {"star": 0.38, "triangle": 0.5, "circle": 0.785, "square": 1.0}  # of the bounding box


class Blob(NamedTuple):
    name: str
    box: tuple

    @property
    def middle(self):
        return np.add(self.box[:2], self.box[2:]) / 2


def runs(flags):
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]])))
    return list(zip(edges[::2], edges[1::2], strict=True))


def pieces(mask, x=0, y=0):
    """Boxes around what empty rows and columns set apart."""
    parts = [(a, c, b, d) for c, d in runs(mask.any(1)) for a, b in runs(mask[c:d].any(0))]
    if parts == [(0, 0, *mask.shape[::-1])]:
        return [(x, y, x + mask.shape[1], y + mask.shape[0])]
    return [box for a, c, b, d in parts for box in pieces(mask[c:d, a:b], x + a, y + c)]


def see(image):
    pixels, found = np.asarray(image, dtype=np.int16), []
    for colour, value in COLOURS.items():
        mask = np.abs(pixels - np.int16(ImageColor.getrgb(value))).sum(2) < 60
        for a, c, b, d in pieces(mask):
            if min(b - a, d - c) > 12:
                kind = min(FILL, key=lambda kind: abs(FILL[kind] - mask[c:d, a:b].mean()))
                found.append(Blob(f"{colour} {kind}", (a, c, b, d)))
    return found


@pytest.fixture(scope="module")
def asked():
    """By the start of their ids: tasks, each with the shapes seen in its pictures or 8 frames."""
    tasks, seen = [task for family in load(SHIPPED).values() for task in family], {}
    with MediaStore() as store:

        def select(*kinds):
            chosen = [task for task in tasks if task.id.startswith(kinds)]
            assert chosen
            for task in chosen:
                if task.group not in seen:
                    visuals = [store.prepare(media, Asking()) for media in task.media]
                    seen[task.group] = [see(p.image()) for v in visuals for p in v.pictures]
                yield task, task.id.rpartition("-")[2], seen[task.group]

        yield select


def named_in(prompt, blobs):
    return sorted((b for b in blobs if b.name in prompt), key=lambda b: prompt.index(b.name))


def way(start, end):
    across, down = end.middle - start.middle
    if max(abs(across), abs(down)) < 10:
        return None
    if abs(across) > abs(down):
        return "right" if across > 0 else "left"
    return "down" if down > 0 else "up"


def test_counts(asked):
    for task, _, pictures in asked("shapes", "parade"):
        names = [blob.name for picture in pictures for blob in picture]
        names = set(names) if len(pictures) > 1 else names
        wanted = set(re.match(r"How many (.*?)s ", task.prompt)[1].split()) - {"shape"}
        assert sum(wanted <= set(name.split()) for name in names) == task.expected, task.id


def test_boxes(asked):
    for task, _, (picture,) in asked("layout"):
        (blob,) = named_in(task.prompt, picture)
        assert blob.box == pytest.approx(task.expected, abs=3), task.id


def test_places(asked):
    words = {"left": "left", "right": "right", "up": "above", "down": "below"}
    corners = {
        "top left": (-1, -1),
        "top right": (1, -1),
        "bottom left": (-1, 1),
        "bottom right": (1, 1),
    }
    for task, name, (picture,) in asked("grid"):
        said = f"{task.prompt} {task.expected}"
        if name in ("corner", "place"):
            (corner,) = (vector for words, vector in corners.items() if words in said)
            assert named_in(said, picture) == [max(picture, key=lambda b: b.middle @ corner)], (
                task.id
            )
        else:
            shape, anchor = named_in(said, picture)[:: 1 if name == "relation" else -1]
            assert words[way(anchor, shape)] in said, task.id


def test_changes(asked):
    for task, name, (before, after) in asked("change"):
        pairs = {old: new for old in before for new in after if not way(old, new)}
        found = {
            "removed": [old.name for old in before if old not in pairs],
            "added": [new.name for new in after if new not in pairs.values()],
            "grown": [old.name for old, new in pairs.items() if new.box[2] > old.box[2] + 5],
            "repainted": [
                new.name.split()[0] for old, new in pairs.items() if old.name != new.name
            ],
        }
        assert found[name] == [task.expected], task.id


def test_order_in_eight_frames(asked):
    for task, name, frames in asked("order"):
        order = list(dict.fromkeys(blob.name for (blob,) in frames))
        if name == "next":
            assert f"after the {order[order.index(task.expected) - 1]}?" in task.prompt, task.id
        else:
            assert order[0 if name == "first" else -1] == task.expected, task.id


def test_motion_in_eight_frames(asked):
    for task, name, (first, *_, last) in asked("motion"):
        ways = {a.name: way(a, b) for a in first for b in last if a.name == b.name}
        if name == "moving":
            assert sum(map(bool, ways.values())) == task.expected, task.id
        elif name == "direction":
            assert ways[named_in(task.prompt, first)[0].name] == task.expected, task.id
        else:
            wanted = None if "not move" in task.prompt else task.prompt.split()[-1].rstrip("?")
            assert [shape for shape in ways if ways[shape] == wanted] == [task.expected], task.id
