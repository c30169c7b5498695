"""What was run, and on what."""

import re
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec

from pytest_vlm.analysis import formal_problems
from pytest_vlm.analysis.wording import listing
from pytest_vlm.core.options import Options
from pytest_vlm.records import CandidateEntry, Run
from pytest_vlm.report import units
from pytest_vlm.report.section import Section, filled
from pytest_vlm.report.text import as_text, clip

_DIGEST = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b")
_LONGEST_VALUE = 200
_PROMPTS = ("prompt", "system", "rubric")
_FORMAL = "formal: a complete grid of one warm-up and three isolated repetitions, on pinned models"


def sections(run: Run, prompts: bool) -> list[Section]:
    """Without `prompts`, a digest stands for each, which still tells variants apart."""
    return filled(_models(run, prompts), _environment(run, prompts))


def _models(run: Run, prompts: bool) -> Section:
    entries = list(run.manifest.candidates.items())
    if run.manifest.judge:
        entries.append(("(the judge)", run.manifest.judge))
    rows = [
        [name, its.settings.backend, _settings(its, prompts), _pairs(its.identity or {}) or "no"]
        for name, its in entries
    ]
    return Section("Models", "", ["candidate", "backend", "settings", "pinned"], rows)


def _environment(run: Run, prompts: bool) -> Section:
    manifest = run.manifest
    usual = msgspec.structs.asdict(Options())
    options = _shown(msgspec.structs.asdict(manifest.options), prompts)
    files = [f"{name} ({digest.sha256[:12]})" for name, digest in manifest.task_files.items()]
    facts = {
        "started": manifest.created,
        "took": units.seconds(manifest.wall_seconds) if manifest.wall_seconds else "",
        "protocol": "" if formal_problems(run) else _FORMAL,
        "options": _pairs({key: value for key, value in options.items() if value != usual[key]}),
        "task files": listing(files, 30),
        "machine": _pairs(manifest.environment.hardware),
        "libraries": ", ".join(f"{k} {v}" for k, v in manifest.environment.libraries.items()),
        "git": _pairs(manifest.environment.git or {}),
        "records' SHA-256": manifest.records_sha256,
    }
    return Section("Environment", rows=[[label, fact] for label, fact in facts.items() if fact])


def _settings(entry: CandidateEntry, prompts: bool) -> str:
    settings = _shown(msgspec.to_builtins(entry.settings), prompts)
    settings = {key: value for key, value in settings.items() if key not in ("name", "backend")}
    facts = {key: entry.facts.get(key) for key in ("device", "dtype", "decoding", "notes")}
    return _pairs(settings | {key: fact for key, fact in facts.items() if fact}) or "defaults"


def _shown(values: dict[str, Any], prompts: bool) -> dict[str, Any]:
    hidden = [] if prompts else [key for key in _PROMPTS if values.get(key)]
    return values | {k: f"digest {sha256(values[k].encode()).hexdigest()[:12]}" for k in hidden}


def _pairs(values: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{key}: {_brief(value)}" for key, value in values.items() if value is not None
    )


def _brief(value: object) -> str:
    if isinstance(value, dict):
        return f"({_pairs(value)})"
    return clip(_DIGEST.sub(r"\1", as_text(value)), _LONGEST_VALUE)
