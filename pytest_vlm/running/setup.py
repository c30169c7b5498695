"""A run's options and backends, checked before anything is loaded or spent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_vlm.backends.base import Backend, Context
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import UsageError, suggest
from pytest_vlm.core.options import Options
from pytest_vlm.core.settings import checked
from pytest_vlm.media import PERTURBATIONS
from pytest_vlm.running.project import CandidateValue, Project


@dataclass(frozen=True)
class Setup:
    project: Project
    options: Options
    backends: dict[str, Backend]
    """By the name of their candidates."""
    judge: Backend | None = None
    cache_folder: Path | None = None
    say: Callable[[str], None] = lambda line: None
    crowded: bool = False
    """Other workers of this run use the same servers."""

    @classmethod
    def make(
        cls,
        project: Project,
        candidates: Sequence[CandidateValue],
        given: Mapping[str, Any],
        say: Callable[[str], None],
        cache_folder: Path | None,
        worker: int = 0,
        workers: int = 1,
        crowded: bool = False,
    ) -> "Setup":
        """`given` holds the options that the user set; `worker` and `workers` are a Context's."""
        options = _options(project, given)
        context = Context(options, worker=worker, workers=workers, say=say)
        backends = {
            candidate.name: project.backend(candidate, context)
            for candidate in project.candidates(candidates)
        }
        judge = None
        if options.judge:
            candidate = _as_judge(project.candidates([options.judge])[0], project)
            judge = project.backend(candidate, context)
            options = replace(options, judge=candidate.name)
        for backend in (*backends.values(), *filter(None, [judge])):
            _check(backend, options)
        usable_cache = cache_folder if options.fast and not options.no_cache else None
        return cls(project, options, backends, judge, usable_cache, say, crowded)


def _options(project: Project, given: Mapping[str, Any]) -> Options:
    fields = {
        name: getattr(project.config, name) for name in ("require", "tolerance", "judge", "rubric")
    }
    fields = {name: value for name, value in (*fields.items(), *given.items()) if value is not None}
    gates = fields.get("gates", ())
    gates = [*project.config.gates, *([gates] if isinstance(gates, str) else gates)]
    if (floor := fields.pop("fail_under", None)) is not None:
        gates.append(f"score>={floor}")
    fields["gates"] = list(dict.fromkeys(gates))
    if isinstance(perturb := fields.get("perturb"), str):
        fields["perturb"] = list(dict.fromkeys(perturb.replace(",", " ").split()))
    if isinstance(shard := fields.get("shard"), str):
        index, _, total = shard.partition("/")
        if not (index.isdecimal() and total.isdecimal() and 1 <= int(index) <= int(total)):
            raise UsageError(f"--vlm-shard={shard}: write I/N with I from 1 to N, such as 1/4")
        fields["shard"] = (int(index), int(total))
    for name in set(fields) - set(Options.__struct_fields__):
        raise UsageError(f"unknown option '{name}': {suggest(name, Options.__struct_fields__)}")
    options = checked(fields, Options, lambda name: f"--vlm-{name.replace('_', '-')}")
    for name in set(options.perturb) - set(PERTURBATIONS):
        raise UsageError(f"--vlm-perturb: unknown damage '{name}': {suggest(name, PERTURBATIONS)}")
    if options.time_sample and not options.fast:
        raise UsageError("--vlm-time-sample times part of a fast run: add --vlm-fast, or drop it")
    return options


def _as_judge(candidate: Candidate, project: Project) -> Candidate:
    """It sees the same pictures as the candidates, but isn't instructed or limited as they are."""
    shared = project.config
    names = ("prompt", "system", "max_tokens")
    inherited = [name for name in names if getattr(candidate, name) == getattr(shared, name)]
    own = dict(
        item for item in candidate.parameters.items() if item not in shared.parameters.items()
    )
    return replace(candidate, parameters=own, **dict.fromkeys(inherited))


def _check(backend: Backend, options: Options) -> None:
    name = backend.candidate.name
    may_spend = backend.charges or backend.kind == "endpoint"
    if options.budget and may_spend and not (backend.states_cost or backend.price):
        raise UsageError(
            f"--vlm-budget can't be kept, because the cost of {name} can't be known: make it a "
            "named candidate with price = { input = ..., output = ... } (USD per million tokens)"
        )
    if options.perturb and backend.recorded:
        raise UsageError(f"--vlm-perturb needs a model that sees the pictures, and {name} replays")
