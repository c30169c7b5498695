import subprocess
import sys

import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.media import limits, locate


@pytest.fixture
def root(tmp_path):
    for name in "project/tasks/media/a.png", "project/b.pdf", "elsewhere/c.png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"never opened")
    return tmp_path / "project"


@pytest.mark.parametrize(
    ("reference", "label"),
    [
        ("media/a.png", "tasks/media/a.png"),
        ("media\\a.png", "tasks/media/a.png"),
        ("../tasks/./media/a.png", "tasks/media/a.png"),
        ("b.pdf#page=2", "b.pdf#page=2-2"),
        ("../b.pdf#page=2-3", "b.pdf#page=2-3"),
        ("../../elsewhere/c.png", "../elsewhere/c.png"),
    ],
)
def test_one_file_has_one_name(root, reference, label):
    assert locate(reference, [root / "tasks", root], root).label == label


def test_a_far_file_does_not_spell_out_its_path(root):
    name = locate(str(root / "b.pdf"), [], root.parents[-1] / "unrelated").name
    assert name.endswith("/b.pdf")
    assert name.count("/") == 1


def test_a_url_is_named_without_its_secrets(root):
    urls = [f"https://me:SECRET@example.test/SECRET/a.png?key=SECRET{n}" for n in (1, 2)]
    first, second = (locate(url, [], root) for url in urls)
    assert first.location == urls[0]
    assert "SECRET" not in first.name
    assert first.name != second.name


@pytest.mark.parametrize(
    ("reference", "remedy"),
    [
        ("media/A.jpg", "did you mean 'a.png'"),
        ("media/zzz.png", "relative to the task file"),
        ("media", "not a file"),
        ("x" * 5000, "not found"),
        ("a\0b", "not found"),
        ("", "empty"),
        ("b.pdf#page=0", "counting from 1"),
        ("b.pdf#page=3-2", "counting from 1"),
        ("s3://bucket/a.png", "s3: URL"),
        ("https://[broken", "no valid host"),
        ("data:image/png", "no content"),
    ],
    ids=lambda value: value[:20].replace("\0", ""),
)
def test_mistakes_name_their_remedy(root, reference, remedy):
    with pytest.raises(TaskError, match=remedy):
        locate(reference, [root / "tasks", root], root)


def test_a_file_over_the_limit(root, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 5)
    with pytest.raises(TaskError, match="over the limit"):
        locate("b.pdf", [root], root)


def test_locating_imports_no_decoder():
    code = "import sys, pytest_vlm.media; print({'PIL', 'av', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"
