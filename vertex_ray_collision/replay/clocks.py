"""The node's time, which the stamps are in: the recorder's, /clock, or else the stamps' own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from statistics import median
from typing import NamedTuple

from ..errors import VertexRayError
from ..settings.parameters import Settings
from ..wire import joints
from ..wire.cdr import SECOND, Reader, Writer
from ..wire.transforms import Decoder
from .bag import Record

_SURVEYED = 200  # messages with poses
_LATEST = (2**31 - 1) * SECOND  # that a message can hold


class _Stamps(NamedTuple):
    """One message's stamps by frame or joint, and its arrival by the recorder and by /clock."""

    arrival: int
    clock: int | None
    stamps: dict[str, int]


class StampClock:
    """Shows each stamp of one frame at its arrival, and runs evenly from one to the next.

    So it keeps pace with a simulation at any speed. Before the first stamp and after the last
    it runs in real time, so that frames still go stale.
    """

    def __init__(self, messages: Iterable[_Stamps], frame: str, timeout: int) -> None:
        self._readings = ((it.arrival, it.stamps[frame]) for it in messages if frame in it.stamps)
        self._timeout = timeout
        self._last = next(self._readings)
        self._next = self._following()

    def now(self, time: int) -> int:
        """Return the node's time at this one of the recorder's, which must never go back."""
        while self._next and self._next[0] <= time:
            self._last = self._next
            self._next = self._following()
        arrival, stamp = self._last
        passed = time - arrival
        if self._next and passed > 0:
            passed = passed * max(self._next[1] - stamp, 0) // (self._next[0] - arrival)
        return min(max(stamp + passed, 0), _LATEST)

    def message(self, time: int) -> bytes:
        """Return `now` as a message on /clock."""
        writer = Writer()
        writer.time(self.now(time))
        return writer.finish()

    def _following(self) -> tuple[int, int] | None:
        """Return the next arrival and stamp, passing over repeated and slightly late stamps."""
        later = (it for it in self._readings if not 0 <= self._last[1] - it[1] <= self._timeout)
        return next(later, None)


class NodeClock(NamedTuple):
    """Where the node's time comes from. With neither of the last two, it is the recorder's.

    Attributes:
        start: The node's time when the bag starts.
        first_pose: The recorder's time of the first pose.
    """

    start: int
    first_pose: int
    reads_clock: bool = False
    stamp_clock: StampClock | None = None


def choose(
    records: Callable[[], Iterable[Record]], start: int, has_clock: bool, settings: Settings
) -> NodeClock:
    """Return the first clock that the stamps fit. `records` gives the poses and /clock."""
    first = list(islice(_stamps(records()), _SURVEYED))
    first_pose = first[0].arrival if first else start
    timeout = int(settings.tf_timeout * SECOND)
    clocks = (_time(data) for _, topic, data in records() if topic == "/clock") if has_clock else ()
    first_clock = next((time for time in clocks if time is not None), None)
    by_clock = None if first_clock is None else NodeClock(first_clock, first_pose, True)
    if by_clock and (settings.use_sim_time or not first):
        return by_clock
    if not first:
        return NodeClock(start, first_pose)

    weights = Counter[str]()  # the robot's frames come together, and so outweigh a localiser's
    for message in first:
        weights.update(dict.fromkeys(message.stamps, len(message.stamps)))
    ((frame, _),) = weights.most_common(1)
    own = [(it.arrival, it.clock, it.stamps[frame]) for it in first if frame in it.stamps]
    if abs(median(arrival - stamp for arrival, _, stamp in own)) <= timeout / 2:
        return NodeClock(start, first_pose)
    lags = [clock - stamp for _, clock, stamp in own if clock is not None]
    if by_clock and lags and abs(median(lags)) <= timeout / 2:
        return by_clock
    stamp_clock = StampClock(_stamps(records()), frame, timeout)
    return NodeClock(stamp_clock.now(start), first_pose, stamp_clock=stamp_clock)


def _stamps(records: Iterable[Record]) -> Iterator[_Stamps]:
    """Yield the messages that have stamps. One of 0 was never set, so it tells of no clock."""
    decoder, clock = Decoder(), None
    for time, topic, data in records:
        stamps = {}
        with suppress(VertexRayError):  # the monitor reports an unreadable message
            if topic == "/clock":
                clock = _time(data)
            elif topic == "/tf":
                transforms = decoder.decode(data)
                stamps = dict(zip(transforms.names.children, transforms.stamps, strict=True))
            else:
                state = joints.decode_state(data)
                stamps = dict.fromkeys(state.names, state.stamp)
        if any(stamps.values()):
            yield _Stamps(time, clock, stamps)


def _time(data: bytes) -> int | None:
    with suppress(VertexRayError):
        return Reader(data).time()
    return None
