"""The recent transforms of each child frame, and the bounds on their memory."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TypeAlias

from ..values import Floats
from ..wire.cdr import SECOND
from ..wire.transforms import Names

CACHE_TIME = 10 * SECOND
# A stamp that is no further than this ahead of its arrival is taken to be on time.
STAMP_TOLERANCE = SECOND // 20
_MOST_SAMPLES = 20_000  # per frame, for a clock that runs slowly
_MOST_TRANSFORMS = 1_000_000  # of all frames together
_MOST_MOVING_FRAMES = 10_000  # past these, the frames that nothing uses go, oldest first
_MOST_STATIC_FRAMES = 100_000


@dataclass(eq=False, slots=True)
class Sample:
    """The numbers of one message, which all the frames in it share.

    `publisher` identifies the sender, and is empty where the middleware does not tell.
    """

    names: Names
    values: Floats
    publisher: str = ""


Arrival: TypeAlias = tuple[int, Sample]  # with its stamp
# The samples before and after a time, and how far that time is from the first to the second.
Bracket: TypeAlias = tuple[Sample, Sample, float]


@dataclass(eq=False, slots=True)
class History:
    """A child frame's transforms, oldest first. `arrival` is the time when the newest came.

    Frames that always arrive together, as a robot's do, come to share one History. Storing their
    message, and looking them up, then costs as little as for a single frame.

    Attributes:
        arrivals: The latest transforms in the order in which they came, whatever their stamps.
            The first two have been looked at for sudden steps.
        parent: That of the newest sample, for a good, moving frame with a history of its own.
    """

    static: bool
    arrival: int
    stamps: list[int] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)
    fault: str = ""
    shared: bool = False
    shared_by: Names | None = None  # while all frames of that message, and no others, have it
    parent: str = ""

    @property
    def lead(self) -> int:
        """How far ahead the publisher dates its transforms, or 0 if it does not."""
        lead = self.stamps[-1] - self.arrival if self.stamps else 0
        return lead if lead > STAMP_TOLERANCE else 0

    def is_superseded_by(self, stamp: int) -> bool:
        """Return whether a transform that arrives now with this stamp is the newest one.

        No transform is newer than its own arrival. So after a publisher's clock has been set back,
        the stamps that were ahead do not hide the ones that follow.
        """
        return not self.stamps or stamp >= min(self.stamps[-1], self.arrival)

    def note_arrival(self, stamp: int, sample: Sample) -> None:
        """Add to `arrivals`. Before its first transform, a frame is taken to have stood there."""
        self.arrivals += [(stamp, sample)] * (1 if self.arrivals else 2)

    def insert(self, stamp: int, sample: Sample) -> None:
        """Put in a sample by its stamp, in place of any with the same one."""
        replaced = slice(bisect_left(self.stamps, stamp), bisect_right(self.stamps, stamp))
        self.stamps[replaced], self.samples[replaced] = [stamp], [sample]

    def around(self, time: int) -> Bracket | None:
        """Return the samples on either side of `time`, or None if it is outside the history."""
        stamps = self.stamps
        if stamps and (self.static or time == stamps[-1]):
            return self.samples[-1], self.samples[-1], 0.0
        after = bisect_left(stamps, time)
        if after == len(stamps):
            return None
        before = after if stamps[after] == time else after - 1
        if before < 0 or stamps[before] < stamps[-1] - CACHE_TIME:
            return None
        ratio = (time - stamps[before]) / max(stamps[after] - stamps[before], 1)
        return self.samples[before], self.samples[after], ratio


def spare_frames(frames: dict[str, History], silent_since: int, kept: Collection[str]) -> list[str]:
    """Return the frames, other than `kept`, that have long been silent or are too many."""
    static_count = sum(history.static for history in frames.values())
    excess = {
        True: static_count - _MOST_STATIC_FRAMES,
        False: len(frames) - static_count - _MOST_MOVING_FRAMES,
    }
    spare = []
    for name, history in frames.items():
        idle = not history.static and history.arrival < silent_since
        if name not in kept and (idle or excess[history.static] > 0):
            excess[history.static] -= 1
            spare.append(name)
    return spare


def drop_old_samples(frames: dict[str, History]) -> None:
    """Cut each history to tf2's ten seconds, and the longest ones further if there is no room."""
    moving = [history for history in frames.values() if not history.static and history.stamps]
    for history in frames.values():
        del history.arrivals[:-2]
    longest = _fair_length([len(history.stamps) for history in moving])
    for history in moving:
        stamps = history.stamps
        old = max(bisect_left(stamps, stamps[-1] - CACHE_TIME), len(stamps) - longest)
        del stamps[:old], history.samples[:old]


def _fair_length(lengths: list[int]) -> int:
    """Return the length to which the longest histories must be cut for all of them to fit."""
    room, left = _MOST_TRANSFORMS, len(lengths)
    for length in sorted(lengths):
        if length * left > room:
            return min(max(room // left, 2), _MOST_SAMPLES)
        room -= length
        left -= 1
    return _MOST_SAMPLES
