"""Media preparation and `import`, each case in a process of its own for its peak memory."""

import json
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from PIL import Image

from benchmarks.rows import PYTEST, Row, time_process
from pytest_vlm.core.candidate import Asking
from pytest_vlm.media import MediaStore, locate

FORMATS = {"image/jpeg", "image/png"}


def photo(size: tuple[int, int], grain: int) -> Image.Image:
    small = size[0] // grain, size[1] // grain
    bands = [Image.effect_noise(small, 40) for _ in "RGB"]
    return Image.merge("RGB", bands).resize(size, Image.Resampling.BICUBIC)


def make_jpegs(folder: Path, count: int, size: tuple[int, int], grain: int, turn: int = 1) -> None:
    tags = Image.Exif()
    tags[0x0112] = turn
    photo(size, grain).save(folder / "0.jpg", quality=75, exif=tags)
    data = (folder / "0.jpg").read_bytes()
    for number in range(count):  # a trailer makes each file's digest its own
        (folder / f"{number}.jpg").write_bytes(data + b"%d" % number)


def make_video(folder: Path) -> None:
    """Ten minutes of panning 720p H.264: one group of 250 frames, written over and over."""
    import av

    scene, group = photo((1800, 720), 8), folder / "group.mp4"
    with av.open(str(group), "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "veryfast", "g": "250"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        for x in range(0, 500, 2):
            container.mux(
                stream.encode(av.VideoFrame.from_image(scene.crop((x, 0, x + 1280, 720))))
            )
        container.mux(stream.encode())
    with av.open(str(folder / "clip.mp4"), "w") as container:
        for repeat in range(60):
            with av.open(str(group)) as source:
                if not repeat:
                    stream = container.add_stream_from_template(source.streams.video[0])
                for packet in filter(lambda packet: packet.size, source.demux()):
                    shift = int(10 * repeat / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    container.mux(packet)
    group.unlink()


def make_pdf(folder: Path) -> None:
    page = photo((1275, 1650), 16)
    page.save(folder / "a.pdf", save_all=True, append_images=[page] * 19, resolution=150)


def make_sheet(folder: Path) -> None:
    photo((8, 8), 1).save(folder / "0.jpg")
    with (folder / "sheet.csv").open("w", encoding="utf-8") as sheet:
        sheet.write("file;vendor;date;total\n")
        for n in range(1, 20_001):
            shutil.copyfile(folder / "0.jpg", folder / f"{n}.jpg")
            sheet.write(f"{n};Shop {n % 97};{n % 28 + 1}.{n % 12 + 1}.2024;{n},50\n")


def send(folder: Path, threads: int = 1, side: int | None = None) -> None:
    """What an endpoint run does with each file."""
    with MediaStore() as store, ThreadPoolExecutor(threads) as pool:

        def one(path: Path) -> None:
            media = locate(path.name, [folder], folder)
            store.digest(media)
            for picture in store.prepare(media, Asking(max_image_side=side)).pictures:
                picture.encoded(FORMATS)

        list((pool.map if threads > 1 else map)(one, sorted(folder.iterdir())))


def shrink(folder: Path) -> None:
    send(folder, threads=os.cpu_count() or 1, side=1024)


def thumbnails(folder: Path) -> None:
    with MediaStore() as store:
        for path in folder.iterdir():
            store.thumbnails(locate(path.name, [folder], folder))


def import_sheet(folder: Path) -> None:
    from pytest_vlm.core.hooks import hooks_from
    from pytest_vlm.scoring import Scorers, builtin
    from pytest_vlm.tasks.importers import ImportOptions, import_tasks

    import_tasks(folder, folder / "tasks", Scorers(hooks_from(builtin)), ImportOptions())


def small_jpegs(folder: Path) -> None:
    make_jpegs(folder, 1000, (800, 600), 5)


def phone_photos(folder: Path, count: int) -> None:
    make_jpegs(folder, count, (4000, 3000), 4, turn=6)


class Cost(NamedTuple):
    seconds: float
    cores: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


def watched(work: Callable[[Path], None], folder: Path) -> Cost:
    process, done, peak = psutil.Process(), threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.02):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    started, cpu = time.perf_counter(), time.process_time()
    work(folder)
    done.set()
    seconds = time.perf_counter() - started
    return Cost(seconds, (time.process_time() - cpu) / seconds, peak / 1e6)


def cost(make: Callable[[Path], None], work: Callable[[Path], None]) -> Cost:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        make(Path(folder))
        return fresh.submit(watched, work, Path(folder)).result()


def photo_rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        phone_photos(folder, 1)
        with (folder / "photos.jsonl").open("w", encoding="utf-8") as tasks:
            for number in range(1, 2001):
                (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")
                tasks.write(json.dumps({"prompt": "What?", "media": f"{number}.jpg"}) + "\n")
        timed = time_process([*PYTEST, "--vlm-backend=mock", "--co", "-q", "photos.jsonl"], folder)
    yield Row(
        "Collecting 2,000 tasks with 12-megapixel photos",
        "nothing decoded: under 1 ms a photo, and 1 s to start",
        f"{timed.seconds:.2f} s, {timed.peak_mb:.0f} MB",
        timed.seconds < 3,
    )
    few, many = (cost(partial(phone_photos, count=count), shrink) for count in (50, 250))
    cores = os.cpu_count() or 1
    yield Row(
        "250 such photos turned and shrunk to 1,024 pixels",
        "flat memory; every core",
        f"{many} (50 photos: {few.peak_mb:.0f} MB); {many.cores:.1f} of {cores} cores",
        many.peak_mb < 1.2 * few.peak_mb and many.cores > 0.8 * cores,
    )


def video_rows() -> Iterator[Row]:
    video = cost(make_video, send)
    work = "8 frames of a 10-minute 720p clip, as PNGs"
    yield Row(work, "under 2 s", str(video), video.seconds < 2)


def other_rows() -> Iterator[Row]:
    for title, make, work in (
        ("1,000 JPEGs of 100 KB, hashed and stripped of metadata", small_jpegs, send),
        ("Thumbnails of those", small_jpegs, thumbnails),
        ("A scanned PDF of 20 pages, as PNGs", make_pdf, send),
        ("`import` of a sheet of 20,000 rows", make_sheet, import_sheet),
    ):
        yield Row(title, "", str(cost(make, work)), None)


ROWS = {"media-photos": photo_rows, "media-video": video_rows, "media-other": other_rows}
