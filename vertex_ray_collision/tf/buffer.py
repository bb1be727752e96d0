"""The recent transforms of all frames, stored by tf2's rules.

Beyond tf2, a frame whose latest transform was dropped is faulty until a good one arrives. Stamps
far in the future are dropped, and so are those that may be from before the clock jumped back.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from math import dist
from typing import TypeAlias

from ..wire.cdr import SECOND
from ..wire.transforms import Decoder, Names
from .conflicts import SMALL_STEP
from .history import CACHE_TIME, STAMP_TOLERANCE, History, Sample
from .pruning import drop_old_samples, spare_frames
from .validation import faults_of

LONGEST_IN_FLIGHT = 2 * SECOND  # how old a message from before a jump of the clock may be
_PREDATES_JUMP = "may be from before the clock jumped back; publish the frame again"
_MOST_DOUBTED = 32  # samples of one frame

# Is shown each valid transform before it is stored: its frames, their history, its stamp, itself
# and whether it is static. Returns whether it must also be shown the small steps that follow.
Inspector: TypeAlias = Callable[[Sequence[str], History, int, Sample, bool], bool]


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
        self._decoder = Decoder(sort=True)
        self._inspect = inspect
        self._time_before_jump = 0
        self._leads_before_jump: dict[str, int] = {}
        self._doubted: dict[str, History] = {}  # of the frames that the jump cost transforms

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
        transforms = self._decoder.decode(message)
        names, stamps, values, _, _ = transforms
        if not stamps:
            return
        sample, faults = Sample(names, values, publisher), faults_of(transforms)
        repeats = len(names.rows) < len(stamps)  # the message names some frame twice
        rows: Sequence[int] = range(len(stamps))
        if not (static or faults or repeats):
            if self._store_together(sample, stamps, now, latest, waited):
                return
            rows = self._store_small_steps(sample, stamps, now, latest, waited)
        for row in rows:
            child, stamp = names.children[row], stamps[row]
            history = self._own_history(child, static, now)
            fault = faults[row] if faults else ""
            if not fault and not static:
                fault = self._stamp_fault(child, stamp, now, latest)
                if stamp > latest and self._inspect:  # it may be a rival's, on another clock
                    self._inspect((child,), history, stamp, sample, False)
                if fault == _PREDATES_JUMP or (not fault and child in self._doubted):
                    self._inspect_doubted(child, stamp, sample, now)
            if fault:
                self.count_drop(f"a transform of frame '{child}' {fault}")
                history.fault, history.calm_at = fault, None
                self.version += 1
                continue
            if repeats:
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
        if old := self.frames.get(child):
            old.shared_by = None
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
        self._time_before_jump, self._doubted = time_before_jump, {}
        moving = {name: history for name, history in self.frames.items() if not history.static}
        if moving:
            self._leads_before_jump = {name: history.lead for name, history in moving.items()}
        for name in moving:
            del self.frames[name]
        self.version += 1

    def end_jump(self) -> None:
        """Stop looking out for transforms from before the last jump: none is under way any more."""
        self._time_before_jump, self._leads_before_jump, self._doubted = 0, {}, {}

    def tidy(self, silent_since: int, needed: Collection[str]) -> None:
        """Drop old samples and long-silent frames that nothing needs, and share histories."""
        kept: set[str] = set()
        for frame in needed:
            for above in self.ancestry(frame):
                if above in kept:
                    break
                kept.add(above)
        for name in spare_frames(self.frames, silent_since, kept):
            self.frames.pop(name).shared_by = None
            self.disputed.pop(name, None)
            self.version += 1
        drop_old_samples(self.frames)
        self._decoder.tidy(len(self.frames))
        for names in dict.fromkeys(h.samples[-1].names for h in self.frames.values() if h.samples):
            self._share(names)

    def _stamp_fault(self, child: str, stamp: int, now: int, latest: int) -> str:
        if stamp > latest:
            return "is stamped in the future; check the clocks and use_sim_time"
        if self._time_before_jump and self._may_predate_jump(child, stamp, now):
            return _PREDATES_JUMP
        return ""

    def _may_predate_jump(self, child: str, stamp: int, now: int) -> bool:
        before, sent = self._time_before_jump, stamp - self._leads_before_jump.get(child, 0)
        if self.reused_until is not None and sent <= self.reused_until:
            return True
        tolerance = min(STAMP_TOLERANCE, (before - now) // 2)
        return now < before and sent > max(now + tolerance, before - LONGEST_IN_FLIGHT)

    def _inspect_doubted(self, child: str, stamp: int, sample: Sample, now: int) -> None:
        """Compare a transform with those that were dropped too, so no rival hides behind a jump."""
        doubted = self._doubted.setdefault(child, History(False, now))
        if self._inspect:
            self._inspect((child,), doubted, stamp, sample, False)
        doubted.insert(stamp, sample)
        doubted.arrival = now
        del doubted.stamps[:-_MOST_DOUBTED], doubted.samples[:-_MOST_DOUBTED]

    def _own_history(self, child: str, static: bool, now: int) -> History:
        history = self.frames.get(child)
        if history is None:
            history = self.frames[child] = History(static, now)
        elif history.shared:
            history.shared_by = None
            stamps, samples = history.stamps.copy(), history.samples.copy()
            history = self.frames[child] = History(False, history.arrival, stamps, samples)
            self.version += 1
        return history

    def _store_together(
        self, sample: Sample, stamps: list[int], now: int, latest: int, waited: int
    ) -> bool:
        """Store a message at one go if its frames share a history and a stamp, and say so."""
        names, stamp = sample.names, stamps[0]
        history = self.frames.get(names.children[0])
        if history is None:
            if len(stamps) == 1 or not self.frames.keys().isdisjoint(names.children):
                return False
        elif history.shared_by is not names:
            if not (history.shared_by and history.shared_by.has_same_edges(names)):
                return False
            history.shared_by = names  # the decoder has forgotten the old ones
        if stamps.count(stamp) < len(stamps):
            return False
        if self._stamp_fault(names.children[0], stamp, now, latest):
            return False
        if history is None:
            if self._time_before_jump:  # the frames may have had different leads
                return False
            history = History(False, now, shared=True, shared_by=names)
            self.frames.update(dict.fromkeys(names.children, history))
        arrival = _arrival(history, stamp, now, waited)
        self._store(names.children, history, stamp, sample, False, arrival)
        return True

    def _store_small_steps(
        self, sample: Sample, stamps: list[int], now: int, latest: int, waited: int
    ) -> list[int]:
        """Store the transforms that only carry on from the last, and return the others' rows.

        Nearly all do, so this loop decides how many transforms a second the node can take.
        """
        names, publisher, others = sample.names, sample.publisher, []
        find, jumped = self.frames.get, self._time_before_jump
        columns = names.parents, names.children, stamps, sample.values.tolist()
        for parent, child, stamp, numbers in zip(*columns, strict=True):
            history = find(child)
            if (
                history
                and history.calm_at
                and history.stamps[-1] < stamp <= latest
                and history.parent == parent
                and history.samples[-1].publisher == publisher
                and dist(history.calm_at, numbers) < SMALL_STEP
                and not (jumped and self._stamp_fault(child, stamp, now, latest))
            ):
                history.arrival = _arrival(history, stamp, now, waited) if waited else now
                history.calm_at = numbers
                history.stamps.append(stamp)
                history.samples.append(sample)
            else:
                others.append(names.rows[child])
        return others

    def _store(
        self,
        children: Sequence[str],
        history: History,
        stamp: int,
        sample: Sample,
        static: bool,
        now: int,
    ) -> None:
        watched = self._inspect and self._inspect(children, history, stamp, sample, static)
        if static:
            self.set_static(children[0], sample, now)
            return
        if history.static:
            history = self.frames[children[0]] = History(False, now)
        stamps, samples = history.stamps, history.samples
        if history.is_superseded_by(stamp):
            if not stamps or history.fault:
                self.version += 1
            if not history.shared:
                row = sample.names.rows[children[0]]
                parent = sample.names.parents[row]
                self.version += parent != history.parent
                history.parent, history.calm_at = parent, sample.values[row].tolist()
            while stamps and stamps[-1] >= stamp:
                del stamps[-1], samples[-1]
            stamps.append(stamp)
            samples.append(sample)
            history.arrival, history.fault = now, ""
        elif stamp < stamps[-1] - CACHE_TIME:
            self.count_drop(f"frame '{children[0]}' has a transform 10 s older than its newest")
        else:
            history.insert(stamp, sample)
        if watched:
            history.calm_at = None

    def _share(self, names: Names) -> None:
        first, *others = (self.frames.get(child) for child in names.children)
        if first is None or first.static or first.shared or not others:
            return
        content = first.arrival, "", first.stamps, first.samples
        histories = (first, *others)
        if all(h and (h.arrival, h.fault, h.stamps, h.samples) == content for h in histories):
            first.shared, first.shared_by, first.calm_at = True, names, None
            self.frames.update(dict.fromkeys(names.children, first))
            self.version += 1


def _arrival(history: History, stamp: int, now: int, waited: int) -> int:
    return min(max(stamp - history.lead, now - waited), now) if waited else now
