import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ECHO = """
from pytest_vlm import Backend, Reply

class Echo(Backend):
    async def generate(self, request, watch):
        return Reply(request.prompt)

def pytest_vlm_backend(candidate, context):
    return Echo(candidate, context) if candidate.backend == "smolvlm2-256m" else None
"""


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_cheaper_reader_of_receipts_falls_at_the_schema_gate(example):
    receipts = example("receipts")
    receipts.run()
    summary = receipts.summary()
    small, large = (summary["candidates"][f"made-up-{size}"] for size in ("small", "large"))
    assert summary["recommended"] == "made-up-large"
    assert (small["schema_valid"], large["schema_valid"]) == (14 / 16, 1)
    assert "schema_valid>=1" in small["verdict"]
    assert small["cost_per_item"] == pytest.approx(large["cost_per_item"] / 10, rel=0.02)
    assert large["spend"]["by_source"] == {"estimated": pytest.approx(16 * large["cost_per_item"])}
    assert [cascade["fallback_rate"] for cascade in summary["cascades"]] == [3 / 16]
    assert json.loads(lines(receipts.read("answers/*small*"))[3]["response"])["total"] in (
        receipts.read("README.md")
    )


def test_shipping_the_cheaper_reader_turns_ci_red(example):
    receipts = example("receipts")
    receipts.run("pytest tasks --vlm-backend=made-up-small --junitxml=junit.xml", exit_code=1)
    assert "schema_valid" in receipts.read("junit.xml")


def test_each_prompt_reaches_the_model_as_its_own_candidate(example):
    prompts = example("prompts")
    (prompts.folder / "conftest.py").write_text(ECHO, encoding="utf-8")  # in place of the weights
    prompts.run()
    records = lines(prompts.read("reports/runs/*/records.jsonl"))
    assert {r["candidate"]: r["response"] for r in records if r["task_id"] == "poster-1-room"} == {
        "bare": "What is the room number?",
        "brief": "What is the room number? Give a very brief answer.",
    }
    assert prompts.summary()["comparisons"][0]["tasks"] == 12


def test_the_prompts_example_expects_what_the_shipped_pictures_say():
    def answers(path):
        return {
            t["id"]: t["expected"] for t in lines(path.read_text(encoding="utf-8")) if "id" in t
        }

    own = answers(ROOT / "examples/prompts/tasks/reading.jsonl")
    assert own.items() < answers(ROOT / "tasks/ocr.jsonl").items()


def test_two_servers_are_timed_and_priced_under_their_labels(example):
    servers = example("servers")
    assert "the figures mean nothing" in servers.run()
    for label, figures in servers.summary()["candidates"].items():
        assert (figures["hardware"], figures["error_rate"]) == (label, 0)
        assert (figures["latency_ms"]["timing"], figures["latency_ms"]["count"]) == ("isolated", 32)
        assert figures["cost_per_item"] > 0


def test_all_four_extensions_take_part(example):
    extending = example("extending")
    extending.run()
    figures = extending.summary()["candidates"]["commonest-pixel"]
    assert figures["score"] == 1
    assert figures["metrics"]["worst_distance"] < 10
    assert "Furthest colours" in extending.read("reports/runs/*/report.md")
    extending.run("pytest tasks --vlm-backend=mock", exit_code=1)


def test_the_trained_adapter_changes_its_bases_answers(example, tmp_path, monkeypatch):
    """On a tiny model with random weights, and the tasks of one picture."""
    pytest.importorskip("peft")
    from benchmarks.local.random_models import save_smolvlm

    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    finetune = example("finetune")
    (finetune.folder / "tiny").mkdir()
    save_smolvlm(finetune.folder / "tiny")
    config = finetune.read("pyproject.toml").replace("smolvlm2-256m", "hf:tiny")
    (finetune.folder / "pyproject.toml").write_text(config, encoding="utf-8")
    generate, train, compare = finetune.commands
    finetune.run(generate, f"{train} --base tiny", f"{compare} -k poster-1 --vlm-max-tokens=8")
    records = lines(finetune.read("reports/runs/*/records.jsonl"))
    base, tuned = (
        {r["task_id"]: r["response"] for r in records if r["candidate"] == name}
        for name in ("base", "tuned")
    )
    assert len(base) == len(tuned) == 4
    assert base != tuned
