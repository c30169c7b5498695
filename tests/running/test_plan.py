"""Order, samples, shards and names."""

from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_vlm.backends.base import Context
from pytest_vlm.backends.mock import MockBackend
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.options import Options
from pytest_vlm.core.task import Media, Task
from pytest_vlm.running import Job, make_plan
from pytest_vlm.running.naming import name_apart

BACKENDS = {name: MockBackend(Candidate(backend="mock", name=name), Context()) for name in "ab"}
quick = settings(derandomize=True, max_examples=40, deadline=None)


def jobs_for(pictures):
    tasks = [Task(id=str(n), prompt="", media=(Media(f"{p}.png"),)) for n, p in enumerate(pictures)]
    return [Job(task, name) for task in tasks for name in BACKENDS]


@quick
@given(st.lists(st.integers(0, 9)), st.integers(1, 5))
def test_shards_hold_each_job_once_and_keep_media_together(pictures, total):
    jobs = jobs_for(pictures)
    shards = [make_plan(jobs, BACKENDS, Options(shard=(n + 1, total))) for n in range(total)]
    planned = [job for shard in shards for job in shard.jobs]
    assert sorted(job.key for job in planned) == sorted(job.key for job in jobs)
    assert len(list(groupby(job.task.group for job in planned))) == len(set(pictures))
    assert sum(len({job.task.group for job in shard.jobs}) for shard in shards) == len(
        set(pictures)
    )


@quick
@given(st.integers(1, 30), st.integers(0, 99))
def test_a_sample_depends_on_its_seed_and_not_on_the_order(size, seed):
    jobs, options = jobs_for(range(20)), Options(sample=size, seed=seed)
    plan = make_plan(jobs, BACKENDS, options)
    assert (len(plan.tasks), plan.population) == (min(size, 20), 20)
    assert plan.tasks.keys() == make_plan(jobs[::-1], BACKENDS, options).tasks.keys()


def test_candidates_take_turns_in_a_seeded_order():
    def firsts(seed):
        jobs = make_plan(jobs_for(range(40)), BACKENDS, Options(seed=seed)).jobs
        assert [job.task for job in jobs[::2]] == [job.task for job in jobs[1::2]]
        return [job.candidate for job in jobs[::2]]

    assert 10 < firsts(0).count("a") < 30
    assert firsts(0) == firsts(0) != firsts(1)


def test_names_that_would_clash_are_told_apart_without_secrets():
    values = [
        "openai:org/m@http://user:secret@one:8000/v1?key=secret",
        "openai:org/m@http://two:8000/v1",
        "openrouter:org/other",
        "hf:org/Model@main",
        "mock",
        "mock",
    ]
    names = [each.name for each in name_apart([Candidate(backend=value) for value in values])]
    assert names == ["org/m@one:8000", "org/m@two:8000", "org/other", "Model", "mock", "mock-2"]
