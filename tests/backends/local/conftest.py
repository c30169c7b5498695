import gc

import pytest


@pytest.fixture(scope="module", autouse=True)
def quick_collections(smolvlm, qwen):
    """Every load and close collects garbage, which need not walk torch's own objects."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(autouse=True)
def own_memo(tmp_path, monkeypatch):
    """Nothing is remembered from other tests, or from the developer's own runs."""
    constants = pytest.importorskip("huggingface_hub.constants")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    """Tiny models gain nothing from more, and lose much on a busy machine."""
    pytest.importorskip("torch")
    monkeypatch.setattr("pytest_vlm.backends.local.device.CORES", 1)


@pytest.fixture(scope="session")
def smolvlm(tmp_path_factory):
    pytest.importorskip("torch")
    from benchmarks.local.random_models import save_smolvlm

    return save_smolvlm(tmp_path_factory.mktemp("smolvlm"))


@pytest.fixture(scope="session")
def qwen(tmp_path_factory):
    pytest.importorskip("torch")
    from benchmarks.local.random_models import save_qwen

    return save_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture(params=["smolvlm", "qwen"])
def model(request):
    return request.getfixturevalue(request.param)
