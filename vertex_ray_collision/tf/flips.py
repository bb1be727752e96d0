"""Finds the frames that flip between places, and those that jump.

A frame that leaves a place suddenly and comes back to it flips, as under two publishers or a
detector's outliers. Nothing tells which place is right, so it counts as being in each. If noise
or a bounce is taken for a flip, that only checks once more where the frame has been.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..wire.cdr import SECOND
from .buffer import Buffer
from .history import Sample
from .steps import OTHER_PARENT, SAME_PLACE, FrameStep, Place, StepFinder
from .world_frames import is_world_frame

_FASTEST = 30.0  # m/s; a sudden step that is faster is a jump
_DISPUTED = 0.02  # metres; what was seen from a frame that flips further cannot be placed
_HARDEST = 20.0  # m/s², of the motion that may explain a flip
_MEMORY = 5 * SECOND  # for which a place that was left is remembered
_MOST_PLACES = 4  # of one frame, beside its newest


class _PastPlace(NamedTuple):
    """A place that a frame left by a step of `size` at `time`. It is checked for `hold` longer.

    Attributes:
        is_foreign: Whether it came between two successive transforms of another publisher.
        is_disputed: Whether it is foreign, or no motion explains the step.
    """

    place: Place
    size: float
    time: int
    hold: int
    is_foreign: bool = False
    is_disputed: bool = True


@dataclass
class _PastPlaces:
    """The places that a frame has left.

    Attributes:
        entry: Its last sudden step.
        absence: For how long it had been away from there, if it had been there before.
    """

    left: list[_PastPlace] = field(default_factory=list)
    entry: FrameStep | None = None
    absence: int | None = None

    def take(self, place: Place, within: float) -> _PastPlace | None:
        """Remove and return the nearest place that was left, if it is that near."""
        nearest = min(self.left, key=lambda left: place.distance(left.place), default=None)
        if nearest is None or place.distance(nearest.place) > within:
            return None
        self.left.remove(nearest)
        return nearest

    def add(self, left: _PastPlace) -> None:
        """Keep a place. If there are too many, the oldest goes, and first one that is not held."""
        self.left.append(left)
        if len(self.left) > _MOST_PLACES:
            self.left.remove(min(self.left, key=lambda it: (it.hold > 0, it.time)))


class Flips:
    """Follows the frames that are looked up. Times are in nanoseconds.

    Attributes:
        places: The further places of each frame that flips, beside its newest.
        latched: What living publishers have latched for a frame. Each of those is a place too.
        jumps: The stamp of each frame's last jump, which is a step that no body has made.
        corners: The stamps after which some frame has stepped suddenly. Their user removes them.
    """

    def __init__(self, buffer: Buffer) -> None:
        self.places: dict[str, list[Place]] = {}
        self.latched: dict[str, list[Place]] = {}
        self.jumps: dict[str, int] = {}
        self.corners: set[int] = set()
        self._buffer, self._steps = buffer, StepFinder(buffer)
        self._past: dict[str, _PastPlaces] = {}
        self._now = self._steady = self._timeout = 0

    def update(self, steady: int, timeout: int) -> None:
        """Take the new transforms. `timeout` is the parameter's."""
        self._now += min(steady - self._steady, timeout)  # a stall says nothing of a frame's rhythm
        self._steady, self._timeout = steady, timeout
        for step in self._steps.take(self._past):
            if step.is_sudden:
                self._note_jump(step)
            self._note_flip(step, self._past.setdefault(step.frame, _PastPlaces()))
        if self._past or self.latched or self.places:
            self._list_places()

    def keep(self, frame: str, sample: Sample) -> None:
        """Keep checking a moving frame's place, which a static transform is about to replace."""
        left = _PastPlace(Place.of(frame, sample), OTHER_PARENT, self._now, self._timeout)
        self._past.setdefault(frame, _PastPlaces()).add(left)

    def forget(self) -> None:
        """Start anew, after the clock has jumped back."""
        self._past, self.jumps, self.corners = {}, {}, set()

    def _note_jump(self, step: FrameStep) -> None:
        """Note a step that is too fast for a body, or a localiser's correction by REP 105."""
        (start, _), (end, _) = step.start, step.end
        self.corners.add(start)
        is_too_fast = step.size > _FASTEST * max(end - start, step.period) / SECOND
        is_correction = is_world_frame(step.frame) or "odom" in step.frame.rpartition("/")[2]
        if step.size < OTHER_PARENT and (is_too_fast or is_correction):
            self.jumps[step.frame] = end

    def _note_flip(self, step: FrameStep, past: _PastPlaces) -> None:
        start, end = (Place.of(step.frame, sample) for _, sample in (step.start, step.end))
        returned = past.take(end, step.size / 3)
        is_foreign = _was_foreign(past.entry, step)
        if not (returned or is_foreign or step.is_sudden):
            return
        hold = self._hold(step, past, returned is not None)
        if is_foreign:
            times = (left.time for left in past.left if left.is_foreign)
            hold = max(hold, self._timeout, 2 * (self._now - max(times, default=self._now)))
        seconds = min(abs(step.end[0] - step.start[0]), abs(step.period)) / SECOND
        is_disputed = is_foreign or step.size > _HARDEST * seconds**2 / 2
        past.add(_PastPlace(start, step.size, self._now, hold, is_foreign, is_disputed))
        past.entry = step
        past.absence = self._now - returned.time if returned else None

    def _hold(self, step: FrameStep, past: _PastPlaces, has_returned: bool) -> int:
        """Return for how long the place that a step leaves is still checked."""
        stayed_for_one = past.entry is not None and step.start[1] is past.entry.end[1]
        if has_returned and stayed_for_one:  # that transform may be a slow publisher's
            return max(self._timeout, 2 * (past.absence or 0))
        if has_returned and past.absence is not None and past.absence <= self._timeout:
            return self._timeout
        if any(left.hold >= self._timeout > self._now - left.time for left in past.left):
            return self._timeout  # it flips already
        is_early = step.end[0] - step.start[0] < step.period
        is_from_another = step.end[1].publisher != step.start[1].publisher
        if (is_early or is_from_another) and step.size > 2 * step.previous_size:
            return min(2 * step.period, self._timeout)  # its own next transform is still to come
        return 0

    def _list_places(self) -> None:
        self.places, disputed = {}, set()
        for frame in [*self._past, *(self.latched.keys() - self._past.keys())]:
            history = self._buffer.frames.get(frame)
            if history is None or not history.samples:
                self._past.pop(frame, None)
                continue
            last = history.arrivals[-1][1] if history.arrivals else history.samples[-1]
            newest = Place.of(frame, history.samples[-1])
            held = self._held_places(frame, last)
            # The last transform to arrive need not have the newest stamp.
            flipped = [*(left.place for left in held), Place.of(frame, last)] if held else []
            latched = [it for it in self.latched.get(frame, ()) if it.distance(newest) > SAME_PLACE]
            if places := [it for it in (*flipped, *latched) if it.distance(newest) > SAME_PLACE]:
                self.places[frame] = places
            if latched or any(left.is_disputed and left.size > _DISPUTED for left in held):
                disputed.add(frame)
        self._buffer.disputed = disputed

    def _held_places(self, frame: str, last: Sample) -> list[_PastPlace]:
        """Return the past places to check. One that the frame has smoothly left behind is none."""
        if (past := self._past.get(frame)) is None:
            return []
        here = Place.of(frame, last)
        moved_on = here.distance(Place.of(frame, past.entry.end[1] if past.entry else last))
        past.left = [
            left
            for left in past.left
            if self._now - left.time <= max(left.hold, _MEMORY)
            and (left.is_foreign or moved_on <= left.size)
        ]
        if not past.left:
            del self._past[frame]
        return [left for left in past.left if self._now - left.time < left.hold]


def _was_foreign(entry: FrameStep | None, step: FrameStep) -> bool:
    """Return whether the one transform between two steps interrupted another publisher's series."""
    if entry is None or step.start[1] is not entry.end[1]:
        return False
    (first, before), (_, between), (last, after) = entry.start, step.start, step.end
    if before.publisher != between.publisher:
        return before.publisher == after.publisher
    is_on_time = 0 < last - first < 1.5 * entry.period
    return is_on_time and min(entry.size, step.size) > 2 * entry.previous_size
