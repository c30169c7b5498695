import pytest

from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.settings import load_settings

CONFIG = """max_image_side = 512
parameters = { seed = 1 }
gates = "score>=0.5"

[candidates.small]
backend = "mock"
max_image_side = 64

[candidates.plain]
backend = "mock"
parameters = { top_k = 2 }
"""


def load(folder, content):
    (folder / "vlm.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(folder, folder / "vlm.toml").config


def test_settings_at_the_top_hold_for_all(tmp_path):
    config = load(tmp_path, CONFIG)
    assert config.gates == ("score>=0.5",)
    assert config.candidates["small"].max_image_side == 64
    assert config.candidates["plain"].max_image_side == 512
    assert config.candidates["plain"].parameters == {"seed": 1, "top_k": 2}


def test_a_file_saved_by_notepad(tmp_path):
    assert load(tmp_path, CONFIG.replace("\n", "\r\n").encode("utf-8-sig")) == load(
        tmp_path, CONFIG
    )
    with pytest.raises(UsageError, match="UTF-8"):
        load(tmp_path, CONFIG.encode("utf-16"))


def test_a_named_file_goes_over_pyproject(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.pytest-vlm]\nmax_image_side = 9\nsystem = "s"\ncandidates.own.backend = "mock"',
        "utf-8",
    )
    config = load(tmp_path, CONFIG)
    assert (config.system, config.candidates["own"].max_image_side) == ("s", 512)
    assert set(config.candidates) == {"own", "small", "plain"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_image_side = 64", "max_imge_side = 64", r"vlm.toml:7: .*'max_image_side'"),
        ("max_image_side = 64", 'max_image_side = "big"', r"vlm.toml:7: `max_image_side`"),
        (
            "max_image_side = 64",
            "price = { input = 1 }",
            r"vlm.toml:7: .*both `input` and `output`",
        ),
        ("max_image_side = 64", "price = { inpt = 1 }", r"vlm.toml:7: .*'input'"),
        ("max_image_side = 64", 'prompt = "Be brief"', r"vlm.toml:7: .*\{prompt\}"),
        ("max_image_side = 64", 'structured_output = "native"', r"vlm.toml:7: .*native_only"),
        ("max_image_side = 64", 'api_key = "sk-123"', r"vlm.toml:7: .*'api_key_env'"),
        ('backend = "mock"\nmax', "max", r"vlm.toml:5: .*`backend`"),
        ('"score>=0.5"', "“score>=0.5”", r"vlm.toml:3: .*straight"),
        ("gates", "gate", r"vlm.toml:3: .*'gates'"),
    ],
)
def test_a_mistake_names_its_line_and_remedy(tmp_path, old, new, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, CONFIG.replace(old, new))
