"""The recent transforms of all frames, stored by tf2's rules.

Beyond tf2, a frame whose latest transform was dropped is faulty until a good one arrives. Stamps
far in the future are dropped, and so are those that may be from before the clock jumped back.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from ..wire.cdr import SECOND
from ..wire.transforms import Decoder, Names
from .history import CACHE_TIME, STAMP_TOLERANCE, History, Sample
from .validation import faults_of

_MOST_SAMPLES = 20_000  # per frame, for a clock that runs slowly
_MOST_MOVING_FRAMES = 10_000  # past these, the frames that nothing uses go, oldest first
_MOST_STATIC_FRAMES = 100_000
LONGEST_IN_FLIGHT = 2 * SECOND  # how old a message from before a jump of the clock may be

# Is shown each valid transform before it is stored: its frames, their history, its stamp, itself
# and whether it is static.
Inspector: TypeAlias = Callable[[Sequence[str], History, int, Sample, bool], None]


class Buffer:
    """Holds a history per child frame. All times are the node's, in nanoseconds.

    Attributes:
        disputed: The frames whose transforms contradict each other, each with the reason.
        reused_until: Stamps up to this time may be from either side of a short jump of the clock.
        version: Changes whenever the shape of the tree, or a frame's validity, may have.
    """

    def __init__(self, inspect: Inspector | None = None) -> None:
        self.frames: dict[str, History] = {}
        self.disputed: dict[str, str] = {}
        self.reused_until: int | None = None
        self.version = 0
        self.dropped = 0
        self.last_drop = ""
        self._decoder = Decoder()
        self._inspect = inspect
        self._time_before_jump = 0
        self._leads_before_jump: dict[str, int] = {}

    def add(
        self,
        message: bytes,
        static: bool,
        now: int,
        latest: int,
        publisher: str = "",
        waited: int = 0,
    ) -> None:
        """Store a TFMessage, except what is stamped after `latest`.

        `waited` is how long it may have lain in a queue. A frame that is dated ahead is then taken
        to have kept its lead, so that the wait does not make it look fresh.

        Raises:
            VertexRayError: The message is damaged.
        """
        names, stamps, values = self._decoder.decode(message)
        if not stamps:
            return
        sample, faults = Sample(names, values, publisher), faults_of(names, values)
        shared = self.frames.get(names.children[0])
        if shared and shared.shared_by is names and not (static or faults):
            stamp = stamps[0]
            doubtful = self._stamp_fault(names.children[0], stamp, now, latest)
            if not doubtful and stamps.count(stamp) == len(stamps):
                arrival = _arrival(shared, stamp, now, waited)
                self._store(names.children, shared, stamp, sample, False, arrival)
                return
        for row, (child, stamp) in enumerate(zip(names.children, stamps, strict=True)):
            history = self._own_history(child, static, now)
            fault = faults[row] if faults else ""
            if not fault and not static:
                fault = self._stamp_fault(child, stamp, now, latest)
                if stamp > latest and self._inspect:  # it may be a rival's, on another clock
                    self._inspect((child,), history, stamp, sample, False)
            if fault:
                self.count_drop(f"a transform of frame '{child}' {fault}")
                history.fault = fault
                self.version += 1
                continue
            if len(names.rows) < len(stamps):  # the message names some frame twice
                alone = Names([names.parents[row]], [child])
                sample = Sample(alone, values[row : row + 1], publisher)
            arrival = _arrival(history, stamp, now, waited)
            self._store((child,), history, stamp, sample, static, arrival)

    def parent_of(self, frame: str) -> str | None:
        """Return the parent in the frame's newest transform, or None if it has none."""
        history = self.frames.get(frame)
        return history.samples[-1].names.parent_of(frame) if history and history.samples else None

    def ancestry(self, frame: str) -> Iterator[str]:
        """Yield the frame, its parent and so on up to the root, or once around a loop."""
        seen: set[str] = set()
        above: str | None = frame
        while above is not None and above not in seen:
            seen.add(above)
            yield above
            above = self.parent_of(above)

    def set_static(self, child: str, sample: Sample, now: int) -> None:
        """Make `sample` the frame's only transform, valid at all times."""
        self.frames[child] = History(True, now, [0], [sample])
        self.version += 1

    def set_disputed(self, child: str, reason: str) -> None:
        """Take a frame's pose away for a reason or, with an empty one, give it back."""
        if reason != self.disputed.get(child, ""):
            self.version += 1
            self.disputed[child] = reason
            if not reason:
                del self.disputed[child]

    def count_drop(self, cause: str) -> None:
        """Note something that could not be stored."""
        self.dropped += 1
        self.last_drop = cause

    def forget_moving(self, time_before_jump: int) -> None:
        """Drop all moving frames, because the clock has jumped back from the given time."""
        self._time_before_jump = time_before_jump
        moving = {name: history for name, history in self.frames.items() if not history.static}
        if moving:
            self._leads_before_jump = {name: history.lead for name, history in moving.items()}
        for name in moving:
            del self.frames[name]
        self.version += 1

    def end_jump(self) -> None:
        """Stop looking out for transforms from before the last jump: none is under way any more."""
        self._time_before_jump, self._leads_before_jump = 0, {}

    def tidy(self, silent_since: int, needed: Collection[str]) -> None:
        """Drop old samples and long-silent frames that nothing needs, and share histories."""
        kept: set[str] = set()
        for frame in needed:
            for above in self.ancestry(frame):
                if above in kept:
                    break
                kept.add(above)
        static_count = sum(history.static for history in self.frames.values())
        excess = {
            True: static_count - _MOST_STATIC_FRAMES,
            False: len(self.frames) - static_count - _MOST_MOVING_FRAMES,
        }
        for name, history in list(self.frames.items()):
            idle = not history.static and history.arrival < silent_since
            if name not in kept and (idle or excess[history.static] > 0):
                excess[history.static] -= 1
                self.frames.pop(name).shared_by = None
                self.disputed.pop(name, None)
                self.version += 1
            elif stamps := history.stamps:
                old = max(bisect_left(stamps, stamps[-1] - CACHE_TIME), len(stamps) - _MOST_SAMPLES)
                del stamps[:old], history.samples[:old]
        for names in dict.fromkeys(h.samples[-1].names for h in self.frames.values() if h.samples):
            self._share(names)

    def _stamp_fault(self, child: str, stamp: int, now: int, latest: int) -> str:
        if stamp > latest:
            return "is stamped in the future; check the clocks and use_sim_time"
        if self._time_before_jump and self._may_predate_jump(child, stamp, now):
            return "may be from before the clock jumped back; publish the frame again"
        return ""

    def _may_predate_jump(self, child: str, stamp: int, now: int) -> bool:
        before, sent = self._time_before_jump, stamp - self._leads_before_jump.get(child, 0)
        if self.reused_until is not None and sent <= self.reused_until:
            return True
        tolerance = min(STAMP_TOLERANCE, (before - now) // 2)
        return now < before and sent > max(now + tolerance, before - LONGEST_IN_FLIGHT)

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

    def _store(
        self,
        children: Sequence[str],
        history: History,
        stamp: int,
        sample: Sample,
        static: bool,
        now: int,
    ) -> None:
        if self._inspect:
            self._inspect(children, history, stamp, sample, static)
        if static:
            self.set_static(children[0], sample, now)
            return
        if history.static:
            history = self.frames[children[0]] = History(False, now)
        stamps, samples = history.stamps, history.samples
        if history.is_superseded_by(stamp):
            if not stamps or history.fault or samples[-1].names is not sample.names:
                self.version += 1
            while stamps and stamps[-1] >= stamp:
                del stamps[-1], samples[-1]
            stamps.append(stamp)
            samples.append(sample)
            history.arrival, history.fault = now, ""
        elif stamp < stamps[-1] - CACHE_TIME:
            self.count_drop(f"frame '{children[0]}' has a transform 10 s older than its newest")
        else:
            at = bisect_left(stamps, stamp)
            replaced = slice(at, at + (stamps[at] == stamp))
            stamps[replaced], samples[replaced] = [stamp], [sample]

    def _share(self, names: Names) -> None:
        first, *others = (self.frames.get(child) for child in names.children)
        if first is None or first.static or first.shared or not others:
            return
        content = first.arrival, "", first.stamps, first.samples
        histories = (first, *others)
        if all(h and (h.arrival, h.fault, h.stamps, h.samples) == content for h in histories):
            first.shared, first.shared_by = True, names
            self.frames.update(dict.fromkeys(names.children, first))
            self.version += 1


def _arrival(history: History, stamp: int, now: int, waited: int) -> int:
    return min(max(stamp - history.lead, now - waited), now) if waited else now
