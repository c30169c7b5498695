import shutil
from importlib import metadata
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from pytest_vlm.backends.local import Footprint
from pytest_vlm.cli.app import main
from pytest_vlm.operations.doctor import installation, local, probes
from tests.scripted_server import ScriptedServer, error, models

KEY = "sk-made-up-0123456789"
CPU = probes.Torch("2.9.0+cpu", None, "cpu", "Some CPU", "float32", free_bytes=8 * 10**9)


@pytest.fixture
def doctor(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty project, and gives its exit code and output."""
    monkeypatch.chdir(tmp_path)
    probes.ask_torch.cache_clear()

    def run(*arguments, settings=""):
        config = f"[tool.pytest-vlm.candidates.mine]\n{settings}" if settings else ""
        (tmp_path / "pyproject.toml").write_text(config, encoding="utf-8")
        with pytest.raises(SystemExit) as ended:
            main(["doctor", *arguments])
        return ended.value.code, " ".join(capsys.readouterr().out.split())

    return run


@pytest.fixture
def machine(monkeypatch):
    """Makes up a machine for a local model."""
    pytest.importorskip("huggingface_hub")

    def make(gpus=(), memory=10**9, download=0, disk=10**12, **torch):
        monkeypatch.setattr(local, "ask_torch", lambda device: replace(CPU, **torch))
        monkeypatch.setattr(local, "nvidia_gpus", lambda: list(gpus))
        monkeypatch.setattr(local, "footprint", lambda *_: Footprint(memory, download))
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=disk))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)

    return make


def test_the_real_torch_is_asked(doctor):
    if installation.unmet("local"):
        pytest.skip("needs the local extra")
    code, output = doctor()
    assert code == 0
    assert f"ok torch {metadata.version('torch')}" in output
    assert "ok Video codecs H.264" in output


def test_a_torch_that_crashes_is_a_finding(doctor, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: True)
    monkeypatch.setattr(probes, "SCRIPT", "raise OSError('libcudnn.so is missing')")
    code, output = doctor()
    assert code == 1
    assert "libcudnn.so is missing -> install torch" in output


@pytest.mark.parametrize(
    ("facts", "settings", "code", "words"),
    [
        ({}, "", 0, "nothing to download"),
        ({"gpus": ["RTX"]}, "", 0, "CPU-only, so the RTX goes unused -> install a CUDA build"),
        ({"gpus": ["RTX"], "cuda": "13.0"}, "", 0, "driver to one for CUDA 13.0"),
        ({"gpus": ["RTX"]}, 'device = "cpu"', 0, "ok Device cpu"),
        ({}, 'dtype = "bf16"', 0, "emulated here, and slow -> leave `dtype` out"),
        ({"memory": 9 * 10**9}, "", 1, "needs about 9.0 GB; 8.0 GB free on cpu -> close"),
        ({"memory": None}, "", 0, "set its `size_b`"),
        ({"download": 2 * 10**9, "disk": 10**9}, "", 1, "HF_HOME"),
    ],
)
def test_a_local_model(doctor, machine, facts, settings, code, words):
    machine(**facts)
    got, output = doctor("mine", settings=f'backend = "smolvlm2"\n{settings}')
    assert words in output
    assert got == code


def test_unmet_requirements_are_named(doctor, monkeypatch):
    requirements = [
        "pytest>=8",
        "no-such-package; extra == 'studio'",
        "pytest>=999; extra == 'local'",
    ]
    monkeypatch.setattr(metadata, "requires", lambda name: requirements)
    code, output = doctor("mock")
    assert code == 0
    assert "no no-such-package -> Studio needs the 'studio' extra" in output
    assert "is not >=999" in output


@pytest.mark.parametrize(
    ("page", "code", "words"),
    [
        (models("model", owned_by="vllm", max_model_len=4096), 0, "'vllm' ok Model listed, 4,096"),
        (error(404), 0, "the key are unchecked"),
        (models("modal"), 1, "The nearest it lists: modal"),
        (error(401, f"{KEY} is wrong"), 1, "problem Key HTTP 401"),
    ],
)
def test_an_endpoint_is_checked_without_asking_its_model(doctor, monkeypatch, page, code, words):
    monkeypatch.setenv("MY_KEY", KEY)
    with ScriptedServer(pages={"/v1/models": page}) as server:
        settings = f'backend = "{server.backend}?token={KEY}"\napi_key_env = "MY_KEY"'
        got, output = doctor("--vlm-backend=mine", settings=settings)
    assert words in output
    assert (got, server.requests, KEY in output) == (code, [], False)


@pytest.mark.parametrize("value", ["hf:{}/private/model", "replay:{}/private/answers.jsonl"])
def test_no_private_path_is_printed(doctor, tmp_path, value):
    code, output = doctor(value.format(tmp_path), "--backend", "mock")
    assert (code, tmp_path.name in output) == (1, False)
    assert "mock, which needs nothing more" in output


def test_a_broken_configuration_is_a_finding(doctor, tmp_path):
    code, output = doctor(settings="backend = mock\n")
    assert "problem Configuration pyproject.toml:2" in output
    assert (code, tmp_path.name in output) == (1, False)
