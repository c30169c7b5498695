"""Joining the shards of one run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from pytest_vlm.analysis.wording import count, listing
from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.folders import is_run_folder
from pytest_vlm.operations.deriving import read_source, shared_environment
from pytest_vlm.records import CandidateEntry, Manifest, Review, Run, find_runs
from pytest_vlm.running.resume import is_harmless


def find_shards(paths: Sequence[Path], out: Path | None = None) -> list[Path]:
    """A folder of run folders, such as CI's downloaded artifacts, stands for all but `out`."""

    def inside(path: Path) -> list[Path]:
        return sorted(run for run in find_runs(path) if not out or run.resolve() != out.resolve())

    return [
        shard
        for path in paths
        for shard in ([path] if is_run_folder(path) else inside(path) or [path])
    ]


def merge(paths: Sequence[Path]) -> Run:
    """One whole run, or a UsageError that names each gap, overlap and mismatch."""
    shards = [read_source(path) for path in paths]
    problems = [*_grid_problems(shards), *_mismatches(shards)] or list(_task_problems(shards))
    if problems:
        raise UsageError("\n  ".join(["These folders can't be merged:", *problems]))
    shards.sort(key=lambda shard: shard.manifest.options.shard or ())
    manifest = _manifest([shard.manifest for shard in shards])
    files = {name: place for place, name in enumerate(manifest.task_files)}
    tasks = sorted(
        (task for shard in shards for task in shard.tasks.values()),
        key=lambda task: (files.get(task.file, len(files)), task.file, task.line),
    )
    return Run(
        manifest,
        {task.key: task for task in tasks},
        [record for shard in shards for record in shard.records],
        Review(
            tuple(verdict for shard in shards for verdict in shard.review.verdicts),
            all(shard.review.finished for shard in shards),
        ),
        next((shard.baseline for shard in shards if shard.baseline), None),
    )


def _grid_problems(shards: Sequence[Run]) -> Iterator[str]:
    places: dict[tuple[int, int], list[str]] = {}
    for shard in shards:
        if shard.manifest.options.shard is None:
            yield f"{shard.path} is no shard: use --vlm-shard=I/N, or `compare` for whole runs"
            continue
        places.setdefault(shard.manifest.options.shard, []).append(str(shard.path))
        if not shard.manifest.complete:
            yield f"{shard.path} is incomplete, which leaves a gap: finish it with --vlm-resume"
    totals = sorted({total for _, total in places})
    if len(totals) > 1:
        yield f"they split the run in different ways: into {' and into '.join(map(str, totals))}"
        return
    for (index, total), folders in places.items():
        if len(folders) > 1:
            yield f"shard {index}/{total} overlaps: it is in {' and '.join(folders)}; give it once"
    for total in totals:
        if gaps := [f"{n}/{total}" for n in range(1, total + 1) if (n, total) not in places]:
            yield f"there is a gap: shard {listing(gaps)} is missing"


def _mismatches(shards: Sequence[Run]) -> Iterator[str]:
    first, *others = shards
    wanted = _settings(first.manifest)
    for other in others:
        found = _settings(other.manifest)
        for name in wanted | found:
            if name in wanted and name in found and wanted[name] != found[name]:
                yield (
                    f"mismatched {name}: {wanted[name]} in {first.path}, "
                    f"{found[name]} in {other.path}"
                )
    if len({shard.baseline for shard in shards if shard.baseline}) > 1:
        yield "mismatched --vlm-baseline: give the shards the same one, or give it to merge alone"


def _settings(manifest: Manifest) -> dict[str, Any]:
    """All that must be equal in the shards that have it, by the name that a message gives it."""
    fast = manifest.options.fast
    options = _binding(asdict(manifest.options), fast)
    settings = {
        "candidates": sorted(manifest.candidates),
        "selection of tasks (paths, -k, -m)": manifest.population_sha256[:12],
        "version of pytest-vlm": manifest.environment.libraries.get("pytest-vlm"),
    }
    settings |= {f"--vlm-{n.replace('_', '-')}": v for n, v in options.items()}
    for name, entry in {**manifest.candidates, "the judge": manifest.judge}.items():
        if entry:
            settings |= _candidate_settings(name, entry, fast)
    digests = {**manifest.task_files, **manifest.media}
    settings |= {f"content of {name}": digest.sha256[:12] for name, digest in digests.items()}
    return settings | {
        f"code in {name}": sha[:12] for name, sha in manifest.environment.code.items()
    }


def _binding(values: Mapping[str, Any], fast: bool) -> dict[str, Any]:
    """Less what a resume may change, and what each shard has of its own."""
    return {
        name: value
        for name, value in values.items()
        if name not in ("shard", "device") and not is_harmless(name, fast)
    }


def _candidate_settings(name: str, entry: CandidateEntry, fast: bool) -> Mapping[str, Any]:
    own = {f"`{k}` of {name}": v for k, v in _binding(asdict(entry.settings), fast).items()}
    # What a shard never loaded, it doesn't know. CI's runners differ in their processors.
    loaded = {
        f"`{key}` of the model behind {name}": value
        for key, value in (entry.identity or {}).items()
        if value is not None and key != "processor"
    }
    return own | loaded


def _task_problems(shards: Sequence[Run]) -> Iterator[str]:
    manifest = shards[0].manifest
    seen = Counter(key for shard in shards for key in shard.tasks)
    if twice := [key for key, times in seen.items() if times > 1]:
        yield f"tasks overlap, being in more than one shard: {listing(twice)}"
    planned = min(manifest.population, manifest.options.sample or manifest.population)
    if len(seen) < planned:
        yield f"there is a gap: the shards hold {len(seen):,} of {count(planned, 'task')}"


def _entry(entries: Sequence[CandidateEntry]) -> CandidateEntry:
    fullest = max(entries, key=lambda entry: len(entry.facts))
    agreed = len({entry.concurrency for entry in entries}) == 1
    return fullest if agreed else replace(fullest, concurrency=None)


def _manifest(manifests: Sequence[Manifest]) -> Manifest:
    first = manifests[0]
    environment = shared_environment([each.environment for each in manifests])
    notes = [note for each in manifests for note in each.notes]
    notes.append(f"Merged from {count(len(manifests), 'shard')}.")
    processors = [
        {each.candidates[name].facts.get("processor") for each in manifests} - {None}
        for name in first.candidates
    ]
    if environment.hardware != first.environment.hardware or any(len(p) > 1 for p in processors):
        environment.hardware = {}
        notes.append("The shards ran on different hardware, so their times are a mixture.")
    if environment.libraries != first.environment.libraries:
        notes.append("The shards had different library versions.")
    unselected: dict[str, list[str]] = {}
    for each in manifests:
        for name, keys in each.unselected.items():
            unselected.setdefault(name, []).extend(keys)
    # Where the shards would judge differently, the strictest way holds.
    options = replace(
        first.options,
        shard=None,
        gates=tuple(dict.fromkeys(gate for each in manifests for gate in each.options.gates)),
        require="all" if any(each.options.require == "all" for each in manifests) else "any",
        tolerance=min(each.options.tolerance for each in manifests),
        strict=any(each.options.strict for each in manifests),
        review=any(each.options.review for each in manifests),
    )
    return replace(
        first,
        subset=None,
        wall_seconds=max(each.wall_seconds for each in manifests),
        options=options,
        candidates={
            name: _entry([each.candidates[name] for each in manifests]) for name in first.candidates
        },
        media={name: digest for each in manifests for name, digest in each.media.items()},
        known_tags=sorted({tag for each in manifests for tag in each.known_tags}),
        unselected=unselected,
        python_tests=list(dict.fromkeys(test for each in manifests for test in each.python_tests)),
        environment=environment,
        notes=list(dict.fromkeys(notes)),
    )
