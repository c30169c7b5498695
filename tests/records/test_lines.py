from contextlib import closing

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_vlm.records.lines import LineFile, changed_lines, read_lines

quick = settings(derandomize=True, max_examples=60, deadline=None)


class Line(msgspec.Struct):
    text: str


def write(path, texts):
    with closing(LineFile(path)) as file:
        for text in texts:
            file.append(msgspec.json.encode(Line(text)))


@quick
@given(st.lists(st.text(), min_size=1, max_size=5), st.floats(0, 1))
def test_a_file_cut_anywhere_keeps_its_whole_lines_and_goes_on(tmp_path_factory, texts, where):
    path = tmp_path_factory.mktemp("cut") / "lines.jsonl"
    write(path, texts)
    kept = path.read_bytes()[: round(where * path.stat().st_size)]
    path.write_bytes(kept)
    write(path, ["next"])
    assert [line.text for line in read_lines(path, Line)] == [*texts[: kept.count(b"\n")], "next"]
    assert not list(changed_lines(path))


def test_any_changed_byte_and_any_removed_line_shows(tmp_path):
    path = tmp_path / "lines.jsonl"
    write(path, ["one", "two", "three"])
    whole = path.read_bytes()
    for at in range(len(whole) - 1):  # without its end, the last line is half a line
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert list(changed_lines(path)), at
    first, _, third = whole.splitlines(keepends=True)
    path.write_bytes(first + third)
    assert list(changed_lines(path)) == [2]
