"""Choosing a device and sharing it. GPUs are faked: only the choice is tested."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from pytest_vlm.backends.local import capacity, copies_that_fit, footprint
from pytest_vlm.backends.local.settings import read_settings
from pytest_vlm.core.candidate import Candidate


def device_for(worker=0, workers=1, **settings):
    from pytest_vlm.backends.local.device import Device

    return Device(read_settings(Candidate(backend="smolvlm2", **settings), Path()), worker, workers)


@pytest.fixture(autouse=True)
def threads_left_alone(monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.device.use_threads", lambda count: None)


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("torch.cuda.set_device", lambda device: None)
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda d: [(8, 0), (7, 5)][d.index])


@pytest.mark.parametrize(("bf16", "dtype"), [(True, "bfloat16"), (False, "float32")])
def test_the_processor_decides_the_dtype(bf16, dtype, monkeypatch):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": bf16})
    assert device_for(device="cpu").placement["dtype"] == dtype


def test_workers_share_the_cores(monkeypatch):
    monkeypatch.setattr("pytest_vlm.backends.local.device.CORES", 8)
    devices = [device_for(0, workers, device="cpu") for workers in (1, 2, 16)]
    assert [(d.threads, d.shared) for d in devices] == [(8, False), (4, True), (1, True)]


def test_each_worker_gets_its_own_gpu_while_they_last(two_gpus):
    devices = [device_for(worker, 3) for worker in range(3)]
    assert [str(device.torch) for device in devices] == ["cuda:0", "cuda:1", "cuda:0"]
    assert [device.shared for device in devices] == [True, False, True]
    assert [str(device.dtype) for device in devices[:2]] == ["torch.bfloat16", "torch.float16"]
    assert device_for(1, 2, device="cuda:0").shared


def test_copies_are_bounded_by_memory_and_cores(qwen, monkeypatch):
    candidate = Candidate(backend=f"hf:{qwen}", device="cpu", dtype="float32")
    needed = footprint(candidate).memory_bytes
    assert needed - capacity.WORKING_BYTES == pytest.approx(
        2 * (qwen / "model.safetensors").stat().st_size, rel=0.05
    )
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 8)
    for room, copies in ((0.5, 1), (3.5, 3), (100, 8)):
        memory = SimpleNamespace(available=int(room * needed))
        monkeypatch.setattr("psutil.virtual_memory", lambda memory=memory: memory)
        assert copies_that_fit(candidate) == copies


def test_one_copy_a_gpu(qwen, monkeypatch):
    monkeypatch.setattr(capacity, "_gpu_count", lambda: 4)
    assert copies_that_fit(Candidate(backend=f"hf:{qwen}", device="cuda")) == 4
    assert copies_that_fit(Candidate(backend=f"hf:{qwen}", device="cuda:1")) == 1
