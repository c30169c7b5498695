from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from pytest_vlm.core.errors import Failure
from pytest_vlm.media import limits
from tests.media.samples import saved

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]


def document(kind="PDF", size=(612, 792)):
    first, *rest = (Image.new("RGB", size, colour) for colour in COLOURS)
    return saved(first, kind, save_all=True, append_images=rest)


def colours(visual):
    pixels = (picture.image().getpixel((5, 5)) for picture in visual.pictures)
    return [tuple(255 * (level > 127) for level in pixel) for pixel in pixels]


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_all_pages_or_the_chosen_ones(prepare, kind):
    data = document(kind, (72, 72))
    assert colours(prepare(data)) == COLOURS
    assert colours(prepare(data, "a#page=2-3")) == COLOURS[1:]
    assert colours(prepare(data, "a#page=2")) == COLOURS[1:2]
    with pytest.raises(Failure, match="ends at page 3, so it has no page 4"):
        prepare(data, "a#page=2-4")


@pytest.mark.parametrize(
    ("asking", "source_size", "size"),
    [
        ({}, (1275, 1650), (1275, 1650)),
        ({"pdf_dpi": 72}, (612, 792), (612, 792)),
        ({"max_image_side": 330}, (1275, 1650), (255, 330)),
    ],
)
def test_page_sizes(prepare, shown, asking, source_size, size):
    assert shown(document(), name="a#page=1", **asking).size == size
    assert prepare(document(), **asking).pictures[0].source_size == source_size


def test_many_threads_may_draw_pages(prepare, tmp_path):
    (tmp_path / "a.pdf").write_bytes(document(size=(72, 72)))
    with ThreadPoolExecutor(8) as pool:
        drawn = pool.map(lambda dpi: colours(prepare("a.pdf", pdf_dpi=dpi)), range(20, 60))
        assert list(drawn) == [COLOURS] * 40


def test_limits_name_their_remedy(prepare, monkeypatch):
    with pytest.raises(Failure, match="lower `pdf_dpi`"):
        prepare(document(), pdf_dpi=5000)
    monkeypatch.setattr(limits, "PAGES", 2)
    for kind in "PDF", "TIFF":
        with pytest.raises(Failure, match="#page=1-5"):
            prepare(document(kind))
        assert len(prepare(document(kind), "a#page=2-3").pictures) == 2


def test_a_damaged_pdf(prepare):
    with pytest.raises(Failure, match="damaged PDF"):
        prepare(document()[:200])
