"""The committed tasks/, and any other seed's."""

from collections import Counter
from pathlib import Path
from unittest.mock import MagicMock

import pytest

from pytest_vlm.cli import main
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.exchange import Frame, Reply
from pytest_vlm.core.shipped_tags import FAMILIES, TAGS
from pytest_vlm.tasks.generator import SHIPPED_SEED, generate
from pytest_vlm.tasks.generator.bundle import Bundle
from pytest_vlm.tasks.generator.dealer import Dealer
from pytest_vlm.tasks.generator.families import boxes, comparison, counting, spatial
from tests.tasks.generator.folders import SCORERS, SHIPPED, contents, load

FRAME = Frame(768, 384, 768, 384)  # of the pictures that boxes are asked about


def score(task, text):
    return SCORERS.score(task, Reply(text, frame=FRAME)).value


def answer(task):
    return SCORERS.ideal_response(task, FRAME)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fresh")
    generate(20260, folder)
    return folder


@pytest.fixture(scope="module", params=["shipped", "fresh"])
def families(request, fresh):
    return load(SHIPPED if request.param == "shipped" else fresh)


@pytest.fixture(scope="module")
def tasks(families):
    return [task for family in families.values() for task in family]


def test_the_committed_tasks_are_the_shipped_seeds(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["generate", f"--seed={SHIPPED_SEED}", f"--out={tmp_path}"])
    assert f'--vlm-fast "{tmp_path}"' in capsys.readouterr().out
    assert contents(tmp_path) == contents(SHIPPED)


def test_it_is_large_varied_and_light(families, tasks):
    assert len(tasks) >= 240
    assert set(families) == set(FAMILIES)
    assert {tag for task in tasks for tag in task.tags} == set(TAGS)
    assert all(
        {"medium", "hard"} <= {t for task in f for t in task.tags} for f in families.values()
    )
    files = {media.location for task in tasks for media in task.media}
    assert sum(Path(file).stat().st_size for file in files) < 3_000_000


def test_ids_are_unique_across_files_so_that_replayed_answers_find_them(tasks):
    assert len({task.id for task in tasks}) == len(tasks)


def test_the_demo_is_short_and_has_reading_and_a_video(tasks):
    demo = [task for task in tasks if "demo" in task.tags]
    assert (len(demo), len({task.group for task in demo})) == (6, 3)
    assert {"ocr", "video"} <= {tag for task in demo for tag in task.tags}


def test_each_expected_answer_scores_one(tasks):
    assert [task.id for task in tasks if score(task, answer(task)) != 1] == []


def test_a_transcript_may_run_its_lines_together(families):
    notes = [task for task in families["ocr"] if task.id.endswith("-all")]
    assert [score(task, " ".join(answer(task).split())) for task in notes] == [1, 1, 1]


def test_the_best_constant_answer_for_each_family_scores_low(families, tasks):
    """No weaker than the commonest answer: every answer and every letter is tried."""
    best = [
        max(sum(score(task, guess) for task in family) for guess in {*map(answer, family), *"ABCD"})
        for family in families.values()
    ]
    assert sum(best) / len(tasks) < 0.35


def test_no_letter_is_the_right_option_much_more_often_than_chance(tasks):
    places = Counter(task.options.index(task.expected) for task in tasks if task.options)
    assert max(places.values()) / places.total() < 0.32


def test_another_seed_asks_for_other_answers(fresh):
    old, new = load(SHIPPED), load(fresh)
    for family in FAMILIES:
        same = sum(a.expected == b.expected for a, b in zip(old[family], new[family], strict=True))
        assert same < len(old[family]) / 2, family


def test_nothing_is_written_over_a_file_unless_asked(tmp_path):
    bundle = Bundle()
    bundle.add("boxes", boxes.scenes(Dealer("any")))
    (tmp_path / "boxes.jsonl").write_text("mine", encoding="utf-8")
    with pytest.raises(UsageError, match=r"boxes\.jsonl exists.*--overwrite"):
        bundle.write(tmp_path)
    assert contents(tmp_path) == {"boxes.jsonl": "mine"}
    bundle.write(tmp_path, overwrite=True)
    assert len(load(tmp_path)["boxes"]) == 12


@pytest.mark.parametrize("family", [comparison, counting, spatial, boxes])
def test_any_seed_gives_distinct_options_and_names(family, monkeypatch):
    monkeypatch.setattr(family, "png", lambda image: None)
    monkeypatch.setattr(family, "Canvas", MagicMock())
    for seed in range(40):
        for scene in family.scenes(Dealer(str(seed))):
            assert len({question.name for question in scene.questions}) == len(scene.questions)
            for question in (question for question in scene.questions if question.options):
                assert len(set(question.options)) == len(question.options) >= 3
                assert question.expected in question.options
