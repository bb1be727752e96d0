"""Groups a bag's messages into ticks, so that every pose that a live node might see is checked."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeAlias

from ..errors import VertexRayError
from ..inputs.messages import Message
from ..wire.cdr import SECOND
from ..wire.transforms import Decoder, Transforms, encode
from .bag import Record

Tick: TypeAlias = tuple[int, list[Message]]  # the recorder's time, and what has come until then

_TOGETHER = SECOND // 1000  # messages this close share a tick, unless one would replace another
_LONGEST_PERIOD = SECOND // 10
_LONGEST_IDLE_STEP = 3 * SECOND  # the last may be 1.5 times this, and must not look like a stall
_LONGEST_IDLE = 24 * 3600 * SECOND  # the rest of a longer silence is passed over


def ticks(records: Iterable[Record], start: int, end: int, rate: float) -> Iterator[Tick]:
    """Yield a tick for each message but those on /clock, and ticks at `rate` while none comes."""
    period = min(int(SECOND / rate), _LONGEST_PERIOD)
    decoder = Decoder()
    clocks: list[Message] = []
    batch: list[Message] = []
    began: int | None = start  # when the tick that is being filled got its first message
    ticked = heard = start
    for time, topic, data in records:
        message = Message(topic, data)
        if began is not None and (time - began > _TOGETHER or _replaces(message, batch, decoder)):
            yield heard, clocks + batch
            ticked, began, clocks, batch = heard, None, [], []
        if began is None and time - ticked > period:
            for ticked in _idle_times(ticked, heard, time, period):  # noqa: B020
                yield ticked, clocks
                clocks = []
        heard = max(heard, time)
        if topic == "/clock":
            clocks.append(message)
        else:
            batch.append(message)
            began = time if began is None else began
    yield heard, clocks + batch
    yield from ((time, []) for time in _idle_times(heard, heard, end, period))
    if end > heard:
        yield end, []


def each_pose_newest(records: Iterable[Record], latest: Callable[[], int]) -> Iterator[Record]:
    """Yield the records so that each pose is its frame's newest when it comes, and gets checked.

    A message with several poses of a frame is split, and a pose that comes after a newer one is
    stamped just after that. A stamp beyond `latest` is not of this run of the clock.
    """
    decoder = Decoder()
    newest: dict[str, int] = {}
    for time, topic, data in records:
        messages = [data]
        if topic == "/tf":
            with suppress(VertexRayError):  # the monitor reports it
                messages = _in_order(decoder.decode(data), newest, latest()) or messages
        for message in messages:
            yield time, topic, message


def _in_order(transforms: Transforms, newest: dict[str, int], latest: int) -> list[bytes]:
    """Return the messages that take the place of one, if it needs any, and update `newest`."""
    children, stamps = transforms.names.children, transforms.stamps
    counts: dict[str, int] = {}
    parts = defaultdict[int, list[int]](list)
    is_late = False
    for row in sorted(range(len(children)), key=stamps.__getitem__):
        frame = children[row]
        if stamps[row] < newest.get(frame, stamps[row]) <= latest:
            stamps[row], is_late = newest[frame] + 1, True
        newest[frame] = stamps[row]
        counts[frame] = counts.get(frame, 0) + 1
        parts[counts[frame]].append(row)
    if not is_late and len(parts) < 2:
        return []
    return [encode(transforms, rows) for rows in parts.values()]


def _idle_times(ticked: int, heard: int, until: int, period: int) -> Iterator[int]:
    """Yield the times of the ticks in a silence. They grow further apart as it lasts."""
    while ticked - heard < _LONGEST_IDLE:
        step = min(max(period, (ticked - heard) // 100), _LONGEST_IDLE_STEP)
        if until - ticked <= step + step // 2:
            return
        ticked = max(ticked + step, heard)
        yield ticked


def _replaces(message: Message, batch: list[Message], decoder: Decoder) -> bool:
    """Return whether a message may undo one of the batch, which would then never be checked."""
    alike = [earlier for earlier in batch if earlier.topic == message.topic]
    if not alike or message.topic not in ("/tf", "/tf_static"):
        return bool(alike)
    try:
        frames = decoder.decode(message.data).names.rows.keys()
        return not all(frames.isdisjoint(decoder.decode(m.data).names.rows) for m in alike)
    except VertexRayError:
        return True
