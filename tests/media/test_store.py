import hashlib
from io import BytesIO

import pytest
from PIL import Image, ImageStat

from pytest_vlm.core.errors import Failure, UsageError
from pytest_vlm.core.task import Digest
from pytest_vlm.media import PERTURBATIONS, limits
from tests.media.samples import distance, exif, grainy, moving, quadrants, saved, write_video

PNG = saved(grainy(), "PNG")


def test_a_file_is_hashed_once_until_it_is_replaced(store, media_of, prepare, monkeypatch):
    media = media_of(PNG, "a.png")
    assert store.digest(media) == Digest(hashlib.sha256(PNG).hexdigest(), len(PNG))
    with monkeypatch.context() as patch:
        patch.setattr("pytest_vlm.media.files.hashlib", None)
        before = prepare("a.png").key, store.digest(media)
    after = prepare(saved(quadrants(), "PNG"), "a.png").key, store.digest(media)
    assert before[0] != after[0]
    assert before[1] != after[1]


def test_keys_follow_what_changes_the_pictures(prepare):
    assert prepare(PNG, "a.png").key == prepare(PNG, "b.png", seed=1, video_frames=2).key
    ways = [{}, {"max_image_side": 9}, {"perturbation": "noise", "seed": 1}]
    ways += ({"perturbation": name} for name in PERTURBATIONS)
    assert len({prepare(PNG, **way).key for way in ways}) == len(ways)


def test_work_is_shared_within_a_bound(prepare, store):
    store._kept.max_bytes = 100_000
    first = prepare(PNG, "a.png", max_image_side=50)
    again = prepare(PNG, "b.png", max_image_side=50)
    assert again.pictures is first.pictures
    assert again.path.name == "b.png"
    for side in range(51, 60):
        prepare(PNG, max_image_side=side)
    assert prepare(PNG, max_image_side=50).pictures is not first.pictures


def test_a_vanished_file_is_reported_without_its_absolute_path(store, media_of, tmp_path):
    media = media_of(PNG, "a.png")
    (tmp_path / "a.png").unlink()
    for method in store.digest, store.thumbnails:
        with pytest.raises(Failure, match=r"^a\.png ") as failure:
            method(media)
        assert tmp_path.name not in str(failure.value)


def test_an_image_over_the_limit_of_bytes(prepare, monkeypatch):
    monkeypatch.setattr(limits, "IMAGE_BYTES", 100)
    with pytest.raises(Failure, match="over the limit"):
        prepare(PNG)


def test_thumbnails_are_small_upright_and_few(store, media_of, tmp_path):
    photo = saved(quadrants((3000, 2000)), "JPEG", exif=exif(6), comment=b"SECRET")
    (data,) = store.thumbnails(media_of(photo))
    image = Image.open(BytesIO(data))
    assert 320 <= image.height <= 512
    assert distance(image, quadrants(image.size[::-1]).rotate(-90, expand=True)) < 4
    assert b"SECRET" not in data
    assert len(store.thumbnails(media_of(write_video(tmp_path / "a.mp4", moving(30))))) == 4


@pytest.mark.parametrize("name", PERTURBATIONS)
def test_a_perturbation_is_repeatable_and_reaches_every_frame(
    store, prepare, shown, tmp_path, name
):
    first = shown(PNG, perturbation=name)
    store.close()
    assert shown(PNG, perturbation=name) == first != shown(PNG)
    assert (shown(PNG, perturbation=name, seed=1) != first) == (name in ("rotate", "noise"))
    write_video(tmp_path / "a.mp4", moving(4))
    plain, damaged = prepare("a.mp4"), prepare("a.mp4", perturbation=name)
    assert damaged.clip == plain.clip
    for before, after in zip(plain.pictures, damaged.pictures, strict=True):
        assert after.image() != before.image()
        assert after.source_size == (96, 64)
        assert after.image().size == after.size == ((32, 21) if name == "downscale" else (96, 64))


def test_blank_leaves_nothing_to_see(shown):
    assert ImageStat.Stat(shown(PNG, perturbation="blank")).stddev == [0, 0, 0]


def test_an_unknown_perturbation(prepare):
    with pytest.raises(UsageError, match="did you mean 'blur'"):
        prepare(PNG, perturbation="blurr")
