"""Times media preparation and `import`, each case in a process of its own for its peak memory.

    python benchmarks/media.py [CASE ...]

The inputs are made in a temporary folder.
"""

import argparse
import os
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from PIL import Image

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


def phone_photos(folder: Path) -> None:
    make_jpegs(folder, 100, (4000, 3000), 4, turn=6)


Step = Callable[[Path], None]
CASES: dict[str, tuple[str, Step, Step]] = {
    "jpeg": ("1,000 JPEGs of 100 KB, passed through", small_jpegs, send),
    "thumbnails": ("thumbnails of the same", small_jpegs, thumbnails),
    "photos": ("100 turned 12-megapixel photos, to 1,024", phone_photos, shrink),
    "video": ("8 frames of a 10-minute 720p clip", make_video, send),
    "pdf": ("a scanned PDF of 20 pages", make_pdf, send),
    "import": ("import of a sheet of 20,000 rows", make_sheet, import_sheet),
}


def measure(work: Step, folder: Path) -> tuple[float, float, int]:
    """Seconds, CPU seconds and the peak of resident bytes."""
    process, done, peak = psutil.Process(), threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.02):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    started, cpu = time.perf_counter(), time.process_time()
    work(folder)
    done.set()
    return time.perf_counter() - started, time.process_time() - cpu, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    print("| Work | Input, MB | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    for name in parser.parse_args().cases or CASES:
        title, make, work = CASES[name]
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            make(Path(folder))
            size = sum(path.stat().st_size for path in Path(folder).iterdir())
            seconds, cpu, peak = fresh.submit(measure, work, Path(folder)).result()
        print(f"| {title} | {size / 1e6:.0f} | {seconds:.2f} | {cpu:.2f} | {peak / 1e6:.0f} |")


if __name__ == "__main__":
    main()
