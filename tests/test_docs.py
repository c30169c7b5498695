"""The manual names all that there is, its links lead somewhere, and its examples run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from pytest_vlm.cli.app import build_app
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.record import Record
from pytest_vlm.core.settings import Config, load_settings
from pytest_vlm.plugin.options import OPTIONS
from pytest_vlm.records import Manifest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)
COMMANDS = typer.main.get_command(build_app()).commands


def blocks(language, text=MANUAL):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def test_the_options_in_the_manual_are_those_that_exist():
    assert set(re.findall(r"--vlm-([a-z][a-z-]+)", MANUAL)) == set(OPTIONS)
    assert set(re.findall(r"--vlm-([a-z][a-z-]+)", page("configuration.md"))) == set(OPTIONS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_its_options_are_documented(name):
    assert f"pytest-vlm {name}" in MANUAL
    pages = [text for each in PAGES if f"pytest-vlm {name}" in (text := each.read_text("utf-8"))]
    named = set(re.findall(r"--[a-z][a-z-]+", "\n".join(pages))) | {"--config"}
    options = [each.opts for each in COMMANDS[name].params if each.opts[0].startswith("-")]
    assert [spellings for spellings in options if not named & set(spellings)] == []


@pytest.mark.parametrize(
    ("kind", "where"),
    [
        (Config, "configuration.md"),
        (Candidate, "configuration.md"),
        (Record, "run-folder.md"),
        (Manifest, "run-folder.md"),
    ],
)
def test_each_setting_and_stored_field_is_documented(kind, where):
    assert set(kind.__struct_fields__) - set(re.findall(r"`(\w+)`", page(where))) <= {"name"}


@pytest.mark.parametrize("source", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(source):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", source.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = source.parent / name if name else source
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


@pytest.mark.parametrize("block", blocks("toml"), ids=lambda block: block.split("\n")[0])
def test_configuration_examples_load(workspace, block):
    file = workspace.write("example.toml", block)
    assert load_settings(workspace.path, file).config != Config()


def test_the_python_page_runs(workspace):
    in_a_test, a_run, a_comparison, a_pipeline = blocks("python", page("python.md"))
    workspace.tasks({"prompt": "p", "media": workspace.picture("receipt.png")})
    workspace.write("test_page.py", in_a_test)
    workspace.write("pipeline.py", a_pipeline)
    ran = workspace.pytest("--vlm-backend=python:pipeline:answer", "test_page.py", "--vlm-out=out")
    assert ran.code == 0, ran.output
    assert [record.response for record in workspace.records()] == ["32 by 24"]
    printed = subprocess.check_output([sys.executable, "-c", a_run + a_comparison], text=True)
    assert printed.startswith("True None")


def test_the_extending_page_runs(workspace):
    workspace.write("conftest.py", "\n".join(blocks("python", page("extending.md"))))
    workspace.tasks({"prompt": "four", "expected": "three", "scoring": {"type": "same_length"}})
    gate = "--vlm-gate=longest_answer<=4"
    ran = workspace.pytest("--vlm-backend=parrot", gate, "--vlm-report", "--vlm-out=out")
    assert ran.code == 0, ran.output
    assert workspace.summary()["candidates"]["parrot"]["score"] == 0.5
    assert "Tasks asked" in (workspace.out / "report.md").read_text("utf-8")
