import av
import pytest
from PIL import ImageOps

from pytest_vlm.core.errors import Failure
from pytest_vlm.media import video
from tests.media.samples import distance, moving, quadrants, saved, write_video


def decoded(path):
    with av.open(str(path)) as container:
        return [frame.to_image().tobytes() for frame in container.decode(video=0)]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("open-gop.mp4", "libx264", {"x264-params": "open-gop=1"}),
        ("a.mkv", "libx264", {}),
        ("streamed.mkv", "libx264", {"muxing": {"live": "1"}}),
        ("a.ts", "libx264", {}),
        ("no-times.avi", "libx264", {}),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.mpg", "mpeg2video", {"bf": "2"}),
        ("a.webm", "libvpx", {"deadline": "realtime"}),
    ],
)
def test_frames_are_those_of_a_full_decoding(prepare, tmp_path, name, codec, options):
    path = write_video(tmp_path / name, moving(131), codec, **options)
    visual, everything = prepare(name), decoded(path)
    indices = tuple(i * 131 // 8 for i in range(8))
    assert (visual.clip.indices, visual.clip.total_frames) == (indices, 131)
    assert [p.image().tobytes() for p in visual.pictures] == [everything[i] for i in indices]
    assert visual.clip.timestamps == pytest.approx([i / 29.97 for i in indices], abs=0.002)
    assert visual.clip.fps == pytest.approx(29.97, abs=0.02)


def test_the_published_clips_give_the_published_frames(prepare, shared_data):
    paths = sorted(shared_data.glob("oml/**/*.avi"))
    assert paths
    for path in paths:
        everything = decoded(path)
        frames = [picture.image().tobytes() for picture in prepare(path).pictures]
        assert frames == [everything[i * len(everything) // 8] for i in range(8)]


def test_most_of_a_clip_is_never_decoded(prepare, tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", moving(400))
    decode, frames = video._Video._decode, []

    def counting(*arguments):
        for frame in decode(*arguments):
            frames.append(frame.pts)
            yield frame

    monkeypatch.setattr(video._Video, "_decode", counting)
    prepare("a.mp4", video_frames=3)
    assert 3 <= len(frames) <= 3 * 20


@pytest.mark.parametrize("count", [1, 5])
def test_a_short_clip_gives_the_frames_it_has(prepare, tmp_path, count):
    write_video(tmp_path / "a.mp4", moving(count))
    visual = prepare("a.mp4")
    assert (len(visual.pictures), visual.clip.indices) == (count, tuple(range(count)))


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_a_variable_rate_is_sampled_by_time(prepare, tmp_path, name):
    stamps = [*range(0, 1000, 10), *range(1000, 8001, 250)]
    path = write_video(tmp_path / name, moving(len(stamps)), stamps=stamps)
    visual, everything = prepare(name), decoded(path)
    assert visual.clip.timestamps == pytest.approx(range(8), abs=0.26)
    for picture, time in zip(visual.pictures, visual.clip.timestamps, strict=True):
        assert picture.image().tobytes() == everything[stamps.index(round(time * 1000))]


@pytest.mark.parametrize("degrees", [90, -90, 180])
def test_a_rotation_flag_is_obeyed(prepare, tmp_path, degrees):
    write_video(tmp_path / "a.mov", [quadrants()] * 3, rotation=degrees)
    upright = quadrants().rotate(degrees, expand=True)
    assert distance(prepare("a.mov").pictures[0].image(), upright) < 8
    small = prepare("a.mov", max_image_side=48).pictures[0]
    assert (small.source_size, max(small.image().size)) == (upright.size, 48)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_broken_download_is_not_sampled_as_if_whole(prepare, tmp_path, name):
    muxing = {"movflags": "faststart"} if name == "a.mp4" else None
    data = write_video(tmp_path / name, moving(200), muxing=muxing).read_bytes()
    with pytest.raises(Failure, match="cut short"):
        prepare(data[: len(data) // 2], name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file(prepare, tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "other.ts", moving(10))
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert len(decoded(name)) == 10  # left to itself, FFmpeg follows it
    with pytest.raises(Failure, match="no image, PDF or video"):
        prepare(name)


def test_an_animation_is_its_first_frame(shown):
    data = saved(quadrants(), "GIF", save_all=True, append_images=moving(2))
    assert distance(shown(data), quadrants()) == 0


@pytest.mark.parametrize("degrees", [0, 90, -90, 180])
def test_a_mirror_flag_is_obeyed(prepare, tmp_path, degrees):
    write_video(tmp_path / "a.mov", [quadrants()] * 3, rotation=degrees, mirror=True)
    shown = ImageOps.mirror(quadrants().rotate(degrees, expand=True))
    assert distance(prepare("a.mov").pictures[0].image(), shown) < 8
