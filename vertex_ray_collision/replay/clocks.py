"""Works out the node's time, which the stamps are in, from the recorder's."""

from collections import deque
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import NamedTuple

from ..errors import VertexRayError
from ..inputs.messages import Message
from ..settings.parameters import Settings
from ..wire.cdr import SECOND, Reader, Writer
from .bag import Record

_SURVEYED = 200  # messages on /tf
_SHARE_ON_TIME = 0.1  # of those, from which on the others count as late, and not the clock as off
_RECENT = 15  # stamps, whose median lag sets the clock
_LONGEST_WAIT = SECOND  # for the stamps to catch up with the clock; beyond it, that jumps back


class StampClock:
    """Stands in for a /clock that was not recorded, or a robot's clock that was off.

    It follows the stamps on /tf. While no new ones come it runs on, so that frames go stale.
    """

    def __init__(self, lags: Iterable[int]) -> None:
        self._lags = deque(lags, _RECENT)
        self._stamps: deque[int] = deque(maxlen=_RECENT)
        self._now = 0

    def tick(self, time: int, messages: Iterable[Message]) -> Message:
        """Return the /clock message for a tick at the recorder's `time` that has these messages."""
        for message in messages:
            stamp = _first_stamp(message.data) if message.topic == "/tf" else None
            if stamp is not None and stamp not in self._stamps:
                self._stamps.append(stamp)
                self._lags.append(time - stamp)
        now = min(max(time - median_low(self._lags), 0), (2**31 - 1) * SECOND)
        if not self._now - _LONGEST_WAIT < now < self._now:
            self._now = now
        writer = Writer()
        writer.time(self._now)
        return Message("/clock", writer.finish())


class NodeClock(NamedTuple):
    """Where the node's time comes from. With neither of the last two, it is the recorder's.

    Attributes:
        start: The node's time when the bag starts.
    """

    start: int
    reads_clock: bool = False
    stamp_clock: StampClock | None = None


def choose(records: Iterable[Record], start: int, has_clock: bool, settings: Settings) -> NodeClock:
    """Return the clock that the first stamps fit, given the messages on /tf and /clock."""
    lags: list[int] = []
    lags_by_clock: list[int] = []
    first_clock = clock = None
    for time, topic, data in records:
        if topic == "/clock" and (given := _time(data)) is not None:
            clock = given
            first_clock = given if first_clock is None else first_clock
        elif topic == "/tf" and (stamp := _first_stamp(data)) is not None:
            lags += [time - stamp] if len(lags) < _SURVEYED else []
            lags_by_clock += [] if clock is None else [clock - stamp]
        if len(lags_by_clock if has_clock else lags) >= _SURVEYED:
            break
    tolerance = int(settings.tf_timeout * SECOND) // 2
    by_clock = None if first_clock is None else NodeClock(first_clock, reads_clock=True)
    if by_clock and (settings.use_sim_time or not lags):
        return by_clock
    if not lags or _fit(lags, tolerance):
        return NodeClock(start)
    if by_clock and _fit(lags_by_clock, tolerance):
        return by_clock
    return NodeClock(start - median_low(lags[:_RECENT]), stamp_clock=StampClock(lags[:_RECENT]))


def _fit(lags: Sequence[int], tolerance: int) -> bool:
    return sum(abs(lag) <= tolerance for lag in lags) > _SHARE_ON_TIME * len(lags)


def _time(data: bytes) -> int | None:
    try:
        return Reader(data).time()
    except VertexRayError:  # the monitor reports it
        return None


def _first_stamp(data: bytes) -> int | None:
    """A stamp of 0 was never set, so it tells of no clock."""
    try:
        reader = Reader(data)
        return (reader.time() or None) if reader.length() else None
    except VertexRayError:
        return None
