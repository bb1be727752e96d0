"""The recent transforms, stored by tf2's rules.

Beyond tf2: a frame whose latest transform was dropped is faulty until a good one arrives, and
stamps far in the future are dropped, since one would hide all that follow it.
"""

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from .. import limits
from ..values import Floats
from .wire.cdr import SECOND
from .wire.transforms import Decoder, Names

CACHE_TIME = 10 * SECOND
_MOST_SAMPLES = 20_000  # per frame, for a clock that runs slowly
_MOST_FRAMES = 10_000  # past it, the static frames that nothing uses go too, oldest first


class Sample(NamedTuple):
    """One message's numbers, shared by all the frames in it."""

    names: Names
    values: Floats

    def parent_of(self, child: str) -> str:
        """In this message."""
        return self.names.parents[self.names.rows[child]]


class History:
    """One child frame's transforms, oldest first. `heard` is when the newest arrived."""

    __slots__ = ("fault", "heard", "samples", "stamps", "static")

    def __init__(self, static: bool, heard: int) -> None:
        self.static = static
        self.heard = heard
        self.stamps: list[int] = []
        self.samples: list[Sample] = []
        self.fault = ""


class Buffer:
    """Frames by child name."""

    def __init__(self) -> None:
        self.frames: dict[str, History] = {}
        self.dropped = 0
        self.last_drop = ""
        self._decoder = Decoder()

    def add(self, message: bytes, static: bool, now: int, latest: int) -> None:
        """Stores a TFMessage, except what is stamped after `latest`. Raises if it is damaged."""
        names, stamps, values = self._decoder.decode(message)
        sample, frames = Sample(names, values), self.frames
        faults = _faults(names, values)
        repeats = len(names.rows) < len(stamps)
        previous = -1
        for row, (child, stamp) in enumerate(zip(names.children, stamps, strict=True)):
            if faults and faults[row]:
                self._drop(child, faults[row], static, now)
                continue
            if stamp > latest and not static:
                fault = "is stamped in the future; check the clocks and use_sim_time"
                self._drop(child, fault, static, now)
                continue
            history = frames.get(child)
            if history is None or static or history.static:
                history = frames[child] = History(static, now)
            if repeats:
                sample = Sample(Names([names.parents[row]], [child]), values[row : row + 1])
            previous = previous if stamp == previous else stamp  # one int object for all
            if not history.stamps or stamp > history.stamps[-1]:
                history.stamps.append(previous)
                history.samples.append(sample)
                history.heard, history.fault = now, ""
            else:
                self._insert_late(child, history, stamp, sample, now)

    def _insert_late(
        self, child: str, history: History, stamp: int, sample: Sample, now: int
    ) -> None:
        stamps = history.stamps
        if stamp < stamps[-1] - CACHE_TIME:
            self.count_drop(f"frame '{child}' has a transform over 10 s older than its newest")
            return
        if stamp == stamps[-1]:
            history.heard, history.fault = now, ""
        at = bisect_left(stamps, stamp)
        replaced = slice(at, at + (stamps[at] == stamp))
        stamps[replaced], history.samples[replaced] = [stamp], [sample]

    def _drop(self, child: str, fault: str, static: bool, now: int) -> None:
        self.count_drop(f"a transform of frame '{child}' {fault}")
        self.frames.setdefault(child, History(static, now)).fault = fault

    def count_drop(self, cause: str) -> None:
        """Notes something that could not be stored."""
        self.dropped += 1
        self.last_drop = cause

    def forget_moving(self) -> None:
        """After the clock has jumped back."""
        self.frames = {name: history for name, history in self.frames.items() if history.static}

    def prune(self, silent_since: int, needed: Collection[str]) -> None:
        """Bounds memory: drops old samples, and long-silent frames that no body hangs from."""
        kept: set[str] = set()
        for frame in needed:
            while frame not in kept and (history := self.frames.get(frame)):
                kept.add(frame)
                if history.samples:
                    frame = history.samples[-1].parent_of(frame)
        for name, history in list(self.frames.items()):
            idle = not history.static and history.heard < silent_since
            if name not in kept and (idle or len(self.frames) > _MOST_FRAMES):
                del self.frames[name]
            elif stamps := history.stamps:
                old = max(bisect_left(stamps, stamps[-1] - CACHE_TIME), len(stamps) - _MOST_SAMPLES)
                del stamps[:old], history.samples[:old]


def _faults(names: Names, values: Floats) -> list[str]:
    """What is wrong with each transform; an empty list if nothing is with any."""
    size = np.abs(values)
    turn = size[:, 3:].max(axis=1)
    if names.valid and size.max(initial=0) <= limits.COORDINATE and (turn > 1e-6).all():
        return []
    faults = []
    for parent, child, largest, quaternion in zip(
        names.parents, names.children, size.max(axis=1), turn, strict=True
    ):
        if not parent or not child or parent == child:
            faults.append("has an empty frame name, or is its own parent; mend its publisher")
        elif not largest <= limits.COORDINATE:
            faults.append("holds NaN or an infinite or huge number; mend its publisher")
        else:
            faults.append("" if quaternion > 1e-6 else "has a zero quaternion; set its w to 1")
    return faults
