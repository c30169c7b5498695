"""What was run, and on what."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from pytest_vlm.analysis import formal_problems
from pytest_vlm.analysis.wording import listing
from pytest_vlm.core.options import Options
from pytest_vlm.records import CandidateEntry, Run
from pytest_vlm.report import units
from pytest_vlm.report.section import Section
from pytest_vlm.report.text import as_text, clip

_DIGEST = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{28,}\b")
_LONGEST_VALUE = 200
_FORMAL = "formal: a complete grid of one warm-up and three isolated repetitions, on pinned models"


def models(run: Run) -> Section:
    entries = list(run.manifest.candidates.items())
    if run.manifest.judge:
        entries.append(("(the judge)", run.manifest.judge))
    rows = [
        [name, entry.settings.backend, _settings(entry), _pairs(entry.identity or {}) or "no"]
        for name, entry in entries
    ]
    return Section("Models", "", ["candidate", "backend", "settings", "pinned"], rows)


def environment(run: Run) -> Section:
    manifest = run.manifest
    usual = msgspec.structs.asdict(Options())
    options = msgspec.structs.asdict(manifest.options)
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


def _settings(entry: CandidateEntry) -> str:
    settings = msgspec.to_builtins(entry.settings)
    settings = {key: value for key, value in settings.items() if key not in ("name", "backend")}
    facts = {key: entry.facts.get(key) for key in ("device", "dtype", "decoding", "notes")}
    return _pairs(settings | {key: fact for key, fact in facts.items() if fact}) or "defaults"


def _pairs(values: Mapping[str, Any]) -> str:
    return "; ".join(
        f"{key}: {_brief(value)}" for key, value in values.items() if value is not None
    )


def _brief(value: object) -> str:
    if isinstance(value, dict):
        return f"({_pairs(value)})"
    return clip(_DIGEST.sub(r"\1", as_text(value)), _LONGEST_VALUE)
