"""What keys the answer cache: weights, adapters and the machine."""

import json
import shutil
import subprocess
import sys

import pytest

from pytest_vlm.backends.local import memo
from pytest_vlm.core.errors import Failure
from tests.backends.local.asking import answers, ask, backend_for, image, save_lora

QUESTIONS = [ask("Red?", image(seed)) for seed in range(3)]


def texts(backend):
    return [reply.text for reply in answers(backend, QUESTIONS)]


def test_identity_is_known_after_one_load_without_torch(qwen):
    assert backend_for(qwen).identity() is None
    texts(backend_for(qwen))
    script = (
        "import json, sys; from tests.backends.local.asking import backend_for;"
        "print(json.dumps(backend_for(sys.argv[1]).identity()));"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    root = __file__.rpartition("tests")[0]
    printed = subprocess.check_output([sys.executable, "-c", script, qwen], cwd=root)
    identity = json.loads(printed)
    assert identity == backend_for(qwen).identity()
    assert (identity["device"], identity["dtype"]) == ("cpu", "float32")
    assert "torch" in identity["libraries"]


@pytest.mark.parametrize("name", ["model.safetensors", "chat_template.jinja", "tokenizer.json"])
def test_a_changed_file_changes_identity(qwen, tmp_path, name):
    folder = shutil.copytree(qwen, tmp_path / "model")
    texts(backend_for(folder))
    before = backend_for(folder).identity()
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert backend_for(folder).identity() not in (before, None)


def test_large_files_are_hashed_once_and_never_in_a_hurry(tmp_path, monkeypatch):
    monkeypatch.setattr(memo, "SMALL_BYTES", 1)
    path = tmp_path / "weights"
    path.write_bytes(b"first")
    assert memo.file_digest(path, quick=True) is None
    assert memo.file_digest(path) == memo.file_digest(path, quick=True) is not None
    path.write_bytes(b"second")
    assert memo.file_digest(path, quick=True) is None


def test_an_adapter_changes_its_bases_answers_and_identity(model, tmp_path):
    adapter = save_lora(model, tmp_path / "lora")
    base, named, attached = (
        backend_for(model),
        backend_for(adapter),
        backend_for(model, adapter=str(adapter)),
    )
    assert texts(named) == texts(attached) != texts(base)
    assert named.describe()["notes"] == []  # it takes the tuned path
    before = named.identity()
    assert before == attached.identity() != base.identity()
    save_lora(model, adapter, seed=1)
    assert named.identity() not in (before, None)


def test_an_adapter_for_another_model_is_refused(smolvlm, qwen, tmp_path):
    adapter = save_lora(smolvlm, tmp_path / "lora")
    with pytest.raises(Failure, match="adapter"):
        texts(backend_for(qwen, adapter=str(adapter)))
