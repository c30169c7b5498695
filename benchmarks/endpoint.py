"""Against an endpoint: how true our timings are, and how quick we are beside others."""

from collections.abc import Callable, Iterator
from statistics import median, quantiles

from benchmarks.endpoint_rig import INSPECT_TUNED, rig
from benchmarks.rows import Row, Timed

TASKS = 1000
FAST = "--vlm-fast"


def timing_truth() -> Iterator[Row]:
    with rig(TASKS) as bench:
        for work, count, options in ("alone", 100, ()), ("with 32 in flight", TASKS, (FAST,)):
            _, records = bench.ours(count, bench.url(100, 200), *options)
            truth = bench.truth()
            ttft, latency = (
                quantiles([abs(r[name] - truth[r["response"]][i]) for r in records], n=20)[-1]
                for i, name in enumerate(("ttft_ms", "latency_ms"))
            )
            yield Row(
                f"Error of recorded timings at p95, {work}",
                "within 10 ms",
                f"TTFT {ttft:.1f} ms, latency {latency:.1f} ms",
                max(ttft, latency) <= 10,
            )


def throughput() -> Iterator[Row]:
    with rig(TASKS) as bench:
        for server, delay, most in ("200 ms server", 200, 1.25), ("instant server", 0, 3):
            url = bench.url(delay, delay)
            ours, bare = _medians(
                lambda url=url: bench.ours(TASKS, url, FAST)[0],
                lambda url=url: bench.bare(TASKS, url),
            )
            ratio = ours.seconds / bare.seconds
            yield Row(
                f"1,000 tasks, {server}",
                f"at most {most:g} times a bare aiohttp script",
                f"{ours.seconds:.2f} s against {bare.seconds:.2f} s: {ratio:.2f} times",
                ratio <= most,
            )
            yield Row(
                f"1,000 tasks, {server}: peak memory",
                "under 130 MB",
                f"{ours.peak_mb:.0f} MB (the script: {bare.peak_mb:.0f} MB)",
                ours.peak_mb < 130,
            )


def beside_inspect() -> Iterator[Row]:
    with rig(TASKS) as bench:
        url = bench.url(200, 200)
        bench.inspect(1, url)  # installs it, and compiles its modules as ours are
        ours, tuned, defaults = _medians(
            lambda: bench.ours(TASKS, url, FAST)[0],
            lambda: bench.inspect(TASKS, url, *INSPECT_TUNED),
            lambda: bench.inspect(TASKS, url),
        )
    for name, peer, least in ("tuned", tuned, 2.3), ("defaults", defaults, 3):
        ratio = peer.seconds / ours.seconds
        yield Row(
            f"1,000 tasks, 200 ms server, beside inspect-ai ({name})",
            f"{least:g} times as fast",
            f"{ours.seconds:.2f} s against {peer.seconds:.1f} s and {peer.peak_mb:.0f} MB: "
            f"{ratio:.2f} times",
            ratio >= least,
        )


def one_task() -> Iterator[Row]:
    with rig(1) as bench:
        url = bench.url(0, 0)
        ours, bare = _medians(lambda: bench.ours(1, url)[0], lambda: bench.bare(1, url), runs=7)
    measured = f"{ours.seconds:.2f} s (a bare script: {bare.seconds:.2f} s)"
    yield Row(
        "One task at an endpoint, from the shell", "under 0.8 s", measured, ours.seconds < 0.8
    )


def _medians(*tools: Callable[[], Timed], runs: int = 3) -> list[Timed]:
    """The tools take turns, so that a slow minute falls on all alike."""
    rounds = [[tool() for tool in tools] for _ in range(runs)]
    return [
        Timed(median(t.seconds for t in timings), median(t.peak_mb for t in timings), "")
        for timings in zip(*rounds, strict=True)
    ]


ROWS = {
    "endpoint-truth": timing_truth,
    "endpoint-throughput": throughput,
    "endpoint-peer": beside_inspect,
    "endpoint-one-task": one_task,
}
