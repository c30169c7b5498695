"""When each frame of a video is shown, and which frames stand for the whole."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any, NamedTuple

from pytest_vlm.media.limits import BadMedia


class Keyframe(NamedTuple):
    stamp: int
    size: int
    position: int
    """Among the stream's packets."""
    seek_to: int


def stamp_of(packet: Any) -> int:
    return int(packet.pts if packet.pts is not None else packet.dts or 0)


class Timeline:
    """Read off the packets, none decoded: headers often lack a frame count, or have it wrong.

    Times are in the stream's own ticks.
    """

    def __init__(self, packets: Iterable[Any], reorders: bool) -> None:
        self.keyframes: list[Keyframe] = []
        self.stamped = True
        """Every packet says when it is shown, not merely when it is decoded."""
        stamps, self.end = array("q"), 0
        for position, packet in enumerate(packets):
            stamp = stamp_of(packet)
            self.stamped &= packet.pts is not None
            if packet.is_keyframe:
                earliest = stamp if packet.dts is None else min(stamp, packet.dts)
                self.keyframes.append(Keyframe(stamp, packet.size, position, earliest))
            # What comes before the first keyframe, or was trimmed off, is never shown.
            if self.keyframes and stamp >= self.keyframes[0].stamp and not packet.is_discard:
                stamps.append(stamp)
                self.end = max(self.end, stamp + (packet.duration or 0))
        if not stamps:
            raise BadMedia("has no frames: replace it")
        self.stamps = array("q", sorted(stamps))
        if reorders and self.stamps == stamps:
            self.stamped = False  # AVI has no such times, and FFmpeg makes them up
        self.keyframes.sort()
        self.step = (self.stamps[-1] - self.stamps[0]) / max(1, len(stamps) - 1)
        if self.end <= self.stamps[-1]:
            self.end = self.stamps[-1] + max(1, round(self.step))
        self.steady = all(
            abs(stamp - self.stamps[0] - index * self.step) <= self.step / 2
            for index, stamp in enumerate(self.stamps)
        )

    @property
    def duration(self) -> int:
        return self.end - self.stamps[0]

    def sample(self, count: int) -> list[int]:
        """The indices of `count` different frames at even times, or of all if there are fewer."""
        total = len(self.stamps)
        count = min(count, total)
        if self.steady:
            return [i * total // count for i in range(count)]
        indices: list[int] = []
        for i in range(count):
            showing = bisect_right(self.stamps, self.stamps[0] + i * self.duration / count) - 1
            unused = indices[-1] + 1 if indices else 0
            indices.append(min(max(showing, unused), total - count + i))
        return indices

    def keyframe_before(self, index: int) -> Keyframe:
        after = bisect_right(self.keyframes, self.stamps[index], key=lambda key: key.stamp)
        return self.keyframes[after - 1]
