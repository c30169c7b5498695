import pytest

from tests.commands import vlm


@pytest.mark.parametrize(
    "line", ["report --nope", "merge", "merge out --require=most", "nope", "--nope"]
)
def test_a_bad_option_exits_as_in_pytest(line):
    ran = vlm(*line.split())
    assert (ran.code, "Usage:" in ran.output) == (4, True)
