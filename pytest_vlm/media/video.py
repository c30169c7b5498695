"""A video -> a few upright frames, decoded from the keyframe before each."""

import struct
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import av
from PIL import Image

from pytest_vlm.core.exchange import Clip
from pytest_vlm.media import limits
from pytest_vlm.media.limits import BadMedia
from pytest_vlm.media.picture import Source, fit, resized
from pytest_vlm.media.timeline import Keyframe, Timeline, stamp_of

# Playlists and scripts (HLS, DASH, concat) name other files and URLs. FFmpeg gets an open file,
# no demuxer of that kind, and no protocol with which to open another.
_CONFINED = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,mxf,ivf,yuv4mpegpipe",
    "protocol_whitelist": "none",
}


def video_sources(path: Path, count: int, side: int | None) -> tuple[list[Source], Clip]:
    """Up to `count` frames, each kept no larger than `side`."""
    with closing(_Video(path)) as video:
        timeline = Timeline(video.packets(), video.stream.codec_context.has_b_frames)
        video.check_whole(timeline)
        indices = timeline.sample(count)
        width, height = fit(video.size, side)
        limits.check_total_pixels(width * height * len(indices))
        sources = [
            _source(frame, video.pixel_aspect, side)
            for keyframe, wanted in groupby(indices, timeline.keyframe_before)
            for frame in video.frames(timeline, keyframe, list(wanted))
        ]
        return sources, _clip(timeline, indices, video.stream)


class _Video:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._open()

    def _open(self) -> None:
        with ExitStack() as stack:
            file = stack.enter_context(self._path.open("rb"))
            try:
                self._container = stack.enter_context(av.open(file, "r", options=_CONFINED))
            except (av.FFmpegError, OSError):
                raise BadMedia(
                    "is damaged, or is no image, PDF or video of a known format: replace it"
                ) from None
            best: Any = self._container.streams.best("video")
            self.stream = best
            if self.stream is None or self.stream.codec_context is None:
                raise BadMedia("has no video in it that can be decoded: replace it")
            decoder: Any = self.stream.codec_context
            self.size = decoder.width, decoder.height
            limits.check_pixels(self.size)
            self.pixel_aspect = float(self.stream.sample_aspect_ratio or 1)
            decoder.thread_type = "AUTO"
            decoder.options = {"max_pixels": str(limits.PIXELS)}
            self._opened = stack.pop_all()

    def close(self) -> None:
        self._opened.close()

    def packets(self) -> Iterator[Any]:
        return (packet for packet in self._container.demux(self.stream) if packet.size)

    def check_whole(self, timeline: Timeline) -> None:
        """Refuse a file that stops well before its header says, as a broken download does."""
        stated = float((self.stream.duration or 0) * self.stream.time_base)
        if not stated and len(self._container.streams) == 1:
            stated = (self._container.duration or 0) / av.time_base
        found = float(max(timeline.end, timeline.duration) * self.stream.time_base)
        if found < 0.9 * stated - 0.5:
            raise BadMedia(f"is cut short, at {found:.1f} s of {stated:.1f} s: replace it")

    def frames(self, timeline: Timeline, keyframe: Keyframe, wanted: list[int]) -> Iterator[Any]:
        """The frames at the ascending indices `wanted`, which all follow `keyframe`."""
        stamps = {timeline.stamps[index] for index in wanted} if timeline.stamped else None
        first = bisect_left(timeline.stamps, keyframe.stamp)
        pending = iter(wanted)
        index: int | None = next(pending)
        for counted, frame in enumerate(self._decode(self._packets_from(keyframe), stamps), first):
            while index is not None and (
                frame.pts >= timeline.stamps[index] if stamps else counted >= index
            ):
                yield frame
                index = next(pending, None)
            if index is None:
                return
        raise BadMedia(f"is damaged near frame {index}: replace it")

    def _decode(self, packets: Iterator[Any], stamps: set[int] | None) -> Iterator[Any]:
        decoder = self.stream.codec_context
        # In H.264, about half of the frames on the way are needed by no other.
        skips = stamps if decoder.name == "h264" else None
        for packet in packets:
            if skips:
                decoder.skip_frame = "DEFAULT" if packet.pts in skips else "NONREF"
            yield from decoder.decode(packet)
        yield from decoder.decode(None)

    def _packets_from(self, keyframe: Keyframe) -> Iterator[Any]:
        try:
            self._container.seek(keyframe.seek_to, stream=self.stream)
            packets = self.packets()
            for packet in packets:
                if packet.is_keyframe and stamp_of(packet) >= keyframe.stamp:
                    if (stamp_of(packet), packet.size) == (keyframe.stamp, keyframe.size):
                        return chain([packet], packets)
                    break
        except av.FFmpegError:
            pass
        # A file with no index may not seek, or may land late. Skipping packets is still cheap.
        self.close()
        self._open()
        return islice(self.packets(), keyframe.position, None)


def _source(frame: Any, pixel_aspect: float, side: int | None) -> Source:
    size = max(1, round(frame.width * pixel_aspect)), frame.height
    limits.check_pixels(size)
    image: Image.Image = resized(frame.to_image(), fit(size, side))
    if _is_mirrored(frame):  # `rotation` is the turn that remains after this flip
        image = image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    if quarter_turns := round(frame.rotation / 90) % 4:
        image = image.rotate(90 * quarter_turns, expand=True)
    upright = (size[1], size[0]) if quarter_turns % 2 else size
    held = 4 * image.width * image.height
    return Source(upright, lambda _least: image, lossy=True, held_bytes=held)


def _is_mirrored(frame: Any) -> bool:
    """As a phone's front camera may flag its clips."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    return bool(a * d < b * c)


def _clip(timeline: Timeline, indices: list[int], stream: Any) -> Clip:
    tick, total = stream.time_base, len(timeline.stamps)
    duration = float(timeline.duration * tick)
    fps, stated = total / duration, float(stream.average_rate or 0)
    if timeline.steady and abs(stated - fps) < 0.01 * fps:
        fps = stated  # free of the rounding of timestamps to whole ticks
    times = tuple(float((timeline.stamps[i] - timeline.stamps[0]) * tick) for i in indices)
    return Clip(times, tuple(indices), total, fps, duration)
