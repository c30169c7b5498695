"""Latency and throughput. Kinds of timing never mix, and reused work is never a latency."""

from collections.abc import Iterable, Sequence
from math import ceil, floor, fsum, inf, isinf
from urllib.parse import urlsplit

from pytest_vlm.analysis.answers import Answers, by_candidate
from pytest_vlm.analysis.figures import Percentiles, TimedKind
from pytest_vlm.core.record import Record
from pytest_vlm.records import Manifest, Run

TIMED_ON = "timed_on"
"""The fact by which candidates from different runs tell whether their times can be compared."""
_KINDS: tuple[TimedKind, ...] = ("isolated", "concurrent")


def timed(answers: Answers) -> tuple[TimedKind | None, list[Record]]:
    """The attempts that make the latency figures: the isolated ones, where there are any."""
    records = [
        record
        for record in _one_a_slot(answers)
        if record.phase in ("measure", "time_sample") and record.attempt and not record.cached
        if record.status == "timeout" or (record.status == "ok" and record.latency_ms is not None)
    ]
    # Beside answers that weren't timed, timeouts alone would pass for the typical request.
    sampled = {
        record.timing
        for record in records
        if record.status == "ok" or record.phase == "time_sample" or not answers.answered
    }
    for kind in _KINDS:
        if kind in sampled:
            return kind, [
                record
                for record in records
                if record.timing == kind or (record.timing is None and record.status == "timeout")
            ]
    return None, []


def _one_a_slot(answers: Answers) -> Iterable[Record]:
    """A retried timeout stands for its slot, as it would with no retries, until a resume."""
    retried = {r.slot: r for r in answers.attempts if not r.final and r.status == "timeout"}
    if not retried:
        return answers.counted
    counted = {record.slot: record for record in answers.counted}
    asked_again = {
        record.slot
        for record in answers.attempts
        if record.final and record is not counted.get(record.slot)
        if record.slot in retried and record.attempt > retried[record.slot].attempt
    }
    return (counted | {s: r for s, r in retried.items() if s not in asked_again}).values()


def timed_concurrency(answers: Answers, kind: TimedKind | None) -> int | None:
    """Concurrent timings are alike only where this is equal. None for any other kind."""
    return answers.entry.concurrency if kind == "concurrent" else None


def timed_records(run: Run, candidate: str) -> list[Record]:
    """The attempts behind a candidate's `latency_ms`. A timeout is slower than all the others."""
    return timed(by_candidate(run)[candidate])[1]


def time_of(record: Record, field: str = "latency_ms") -> float | None:
    """A time from a timed record. A timeout took for ever to get to what it hadn't reached."""
    value: float | None = getattr(record, field)
    if record.status == "timeout" and (value is None or field == "latency_ms"):
        return inf
    return value


def percentiles(kind: TimedKind | None, records: Sequence[Record], field: str) -> Percentiles:
    times = sorted(time for record in records if (time := time_of(record, field)) is not None)
    timeouts = sum(map(isinf, times))
    # Where answers don't report this time, the timeouts alone are no sample of it.
    if not times or timeouts == len(times) < len(records):
        return Percentiles()
    return Percentiles(
        p50=finite(percentile(times, 0.5)),
        p95=finite(percentile(times, 0.95)),
        timing=kind,
        count=len(times),
        timeouts=timeouts,
    )


def percentile(ordered: Sequence[float], share: float) -> float:
    """Interpolated between the two nearest values, as numpy's is."""
    position = round((len(ordered) - 1) * share, 9)
    below, above = ordered[floor(position)], ordered[ceil(position)]
    return inf if isinf(above) else round(below + (above - below) * (position % 1), 6)


def finite(time: float) -> float | None:
    return None if isinf(time) else time


def or_slowest(time: float | None, of: Percentiles) -> float | None:
    """A percentile to compare: infinite where it fell on a timeout, None with no data."""
    return inf if time is None and of.timeouts else time


def tokens_per_second(records: Iterable[Record]) -> float | None:
    pairs = [
        (record.output_tokens, record.latency_ms)
        for record in records
        if record.status == "ok" and record.output_tokens is not None and record.latency_ms
    ]
    if not pairs:
        return None
    return 1000 * sum(tokens for tokens, _ in pairs) / fsum(ms for _, ms in pairs)


def busy_seconds(records: Iterable[Record]) -> float:
    """For how long at least one of these attempts was in flight."""
    spans = sorted(
        (record.started_at, record.ended_at)
        for record in records
        if record.started_at is not None and record.ended_at is not None and not record.cached
    )
    busy, reached = 0.0, -inf
    for start, end in spans:
        busy += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return busy


def items_per_second(answers: Answers) -> float | None:
    fresh = sum(not record.cached for record in answers.answered)
    if not fresh or answers.entry.kind == "replay":
        return None
    busy = busy_seconds(record for record in answers.attempts if record.phase == "measure")
    return fresh / busy if busy else None


def timed_on(manifest: Manifest, candidate: str) -> str | None:
    """The hardware behind a candidate's times. Of a replay or remote server, only a label tells."""
    entry = manifest.candidates[candidate]
    if entry.settings.hardware:
        return entry.settings.hardware
    remote = entry.kind == "endpoint" and not _on_loopback(entry.settings.backend)
    if remote or entry.kind == "replay":
        return None
    if not (machine := manifest.environment.hardware):
        return None
    device = entry.facts.get("device")
    parts = (
        entry.facts.get("processor") if device == "cuda" else device,
        machine.get("cpu"),
        machine.get("cores") and f"{machine['cores']} cores",
    )
    return ", ".join(str(part) for part in parts if part and part != "cpu") or None


def _on_loopback(backend: str) -> bool:
    host = urlsplit(backend.rpartition("@")[2]).hostname or ""
    return host in ("localhost", "::1") or host.startswith("127.")
