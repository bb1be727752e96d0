"""The recent transforms, stored by tf2's rules.

Beyond tf2: a frame whose latest transform was dropped is faulty until a good one arrives, and
stamps far in the future are dropped, since one would hide all that follow it.
"""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from .. import limits
from ..values import Floats
from ..wire.cdr import SECOND
from ..wire.transforms import Decoder, Names

CACHE_TIME = 10 * SECOND
_MOST_SAMPLES = 20_000  # per frame, for a clock that runs slowly
_MOST_FRAMES = 10_000  # past it, the static frames that nothing uses go too, oldest first


@dataclass(eq=False, slots=True)
class Sample:
    """One message's numbers, shared by all the frames in it."""

    names: Names
    values: Floats


Bracket: TypeAlias = tuple[Sample, Sample, float]


@dataclass(eq=False, slots=True)
class History:
    """A child frame's transforms, oldest first. `heard` is when the newest arrived.

    Frames that always arrive together, as a robot's do, come to share one History. Storing their
    message, and looking them up, then costs as little as for a single frame.
    """

    static: bool
    heard: int
    stamps: list[int] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    fault: str = ""
    shared: bool = False
    shared_by: Names | None = None  # while all frames of that message, and no others, have it

    def around(self, time: int) -> Bracket | None:
        """The samples on either side of `time`, and how far it is between them."""
        stamps = self.stamps
        if stamps and (self.static or time == stamps[-1]):
            return self.samples[-1], self.samples[-1], 0.0
        after = bisect_left(stamps, time)
        before = after if stamps[after : after + 1] == [time] else after - 1
        if after == len(stamps) or before < 0 or stamps[before] < stamps[-1] - CACHE_TIME:
            return None
        ratio = (time - stamps[before]) / max(stamps[after] - stamps[before], 1)
        return self.samples[before], self.samples[after], ratio


class Buffer:
    """Histories by child frame. `version` changes whenever the newest tree may have."""

    def __init__(self) -> None:
        self.frames: dict[str, History] = {}
        self.version = 0
        self.dropped = 0
        self.last_drop = ""
        self._decoder = Decoder()

    def add(self, message: bytes, static: bool, now: int, latest: int) -> None:
        """Stores a TFMessage, except what is stamped after `latest`. Raises if it is damaged."""
        names, stamps, values = self._decoder.decode(message)
        sample, faults = Sample(names, values), _faults(names, values)
        history = self.frames.get(names.children[0]) if stamps else None
        as_usual = history and history.shared_by is names and not (static or faults)
        if history and as_usual and stamps[0] <= latest and stamps.count(stamps[0]) == len(stamps):
            self._store(names.children[0], history, stamps[0], sample, now)
            return
        for row, (child, stamp) in enumerate(zip(names.children, stamps, strict=True)):
            fault = faults[row] if faults else ""
            if stamp > latest and not (static or fault):
                fault = "is stamped in the future; check the clocks and use_sim_time"
            history = self._own_history(child, static, now)
            if fault:
                self.count_drop(f"a transform of frame '{child}' {fault}")
                history.fault = fault
                self.version += 1
                continue
            if static or history.static:
                history = self.frames[child] = History(static, now)
            if len(names.rows) < len(stamps):  # the message names some frame twice
                sample = Sample(Names([names.parents[row]], [child]), values[row : row + 1])
            self._store(child, history, stamp, sample, now)

    def _own_history(self, child: str, static: bool, now: int) -> History:
        history = self.frames.get(child)
        if history is None:
            history = self.frames[child] = History(static, now)
        elif history.shared:
            history.shared_by = None
            history = self.frames[child] = replace(
                history, shared=False, stamps=history.stamps.copy(), samples=history.samples.copy()
            )
            self.version += 1
        return history

    def _store(self, child: str, history: History, stamp: int, sample: Sample, now: int) -> None:
        stamps, samples = history.stamps, history.samples
        if not stamps or stamp >= stamps[-1]:
            self.version += not stamps or samples[-1].names is not sample.names
            history.heard, history.fault = now, ""
        if not stamps or stamp > stamps[-1]:
            stamps.append(stamp)
            samples.append(sample)
        elif stamp < stamps[-1] - CACHE_TIME:
            self.count_drop(f"frame '{child}' has a transform over 10 s older than its newest")
        else:
            at = bisect_left(stamps, stamp)
            replaced = slice(at, at + (stamps[at] == stamp))
            stamps[replaced], samples[replaced] = [stamp], [sample]

    def count_drop(self, cause: str) -> None:
        """Notes something that could not be stored."""
        self.dropped += 1
        self.last_drop = cause

    def forget_moving(self) -> None:
        """After the clock has jumped back."""
        self.frames = {name: history for name, history in self.frames.items() if history.static}
        self.version += 1

    def tidy(self, silent_since: int, needed: Collection[str]) -> None:
        """Drops old samples and long-silent frames that nothing needs; shares histories."""
        kept: set[str] = set()
        for frame in needed:
            while frame not in kept and (history := self.frames.get(frame)):
                kept.add(frame)
                if history.samples:
                    frame = history.samples[-1].names.parent_of(frame)
        for name, history in list(self.frames.items()):
            idle = not history.static and history.heard < silent_since
            if name not in kept and (idle or len(self.frames) > _MOST_FRAMES):
                self.frames.pop(name).shared_by = None
            elif stamps := history.stamps:
                old = max(bisect_left(stamps, stamps[-1] - CACHE_TIME), len(stamps) - _MOST_SAMPLES)
                del stamps[:old], history.samples[:old]
        for names in {h.samples[-1].names for h in self.frames.values() if h.samples}:
            self._share(names)
        self.version += 1

    def _share(self, names: Names) -> None:
        first, *others = (self.frames.get(child) for child in names.children)
        if first is None or first.static or first.shared or not others:
            return
        content = first.heard, "", first.stamps, first.samples
        if all(h and (h.heard, h.fault, h.stamps, h.samples) == content for h in (first, *others)):
            first.shared, first.shared_by = True, names
            self.frames.update(dict.fromkeys(names.children, first))


def _faults(names: Names, values: Floats) -> list[str]:
    """What is wrong with each transform; an empty list if nothing is with any."""
    plainly_sound = names.valid and np.vdot(values, values) <= limits.COORDINATE**2
    if plainly_sound and min(map(abs, values[:, 6].tolist()), default=1) > 1e-6:
        return []
    size = np.abs(values)
    faults = []
    for parent, child, largest, quaternion in zip(
        names.parents, names.children, size.max(axis=1), size[:, 3:].max(axis=1), strict=True
    ):
        if not parent or not child or parent == child:
            faults.append("has an empty frame name, or is its own parent; mend its publisher")
        elif not largest <= limits.COORDINATE:
            faults.append("holds NaN or an infinite or huge number; mend its publisher")
        else:
            faults.append("" if quaternion > 1e-6 else "has a zero quaternion; set its w to 1")
    return faults if any(faults) else []
