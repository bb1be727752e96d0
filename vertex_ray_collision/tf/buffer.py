"""The recent transforms of all frames, stored by tf2's rules.

Beyond tf2, a frame whose latest transform was dropped is faulty until a good one arrives. Stamps
far in the future are dropped, and so are those that may be from before the clock jumped back.
"""

from collections.abc import Collection, Iterator, Sequence

from ..wire.cdr import SECOND
from ..wire.transforms import Decoder, Names
from .history import CACHE_TIME, History, Sample, drop_old_samples, spare_frames
from .validation import faults_of

LEAD = SECOND  # localisers date their transforms ahead by up to about this much


class Buffer:
    """Holds a history per child frame. All times are the node's, in nanoseconds.

    Attributes:
        watched: The frames on the paths that have been looked up.
        disputed: Those of them that flip so far that they have no pose at a past stamp.
        old_stamps: The stamps that a transform from before a jump of the clock may have.
        version: Changes whenever the shape of the tree, or a frame's validity, may have.
    """

    def __init__(self) -> None:
        self.frames: dict[str, History] = {}
        self.watched: set[str] = set()
        self.disputed: set[str] = set()
        self.old_stamps = range(0)
        self.version = 0
        self.dropped = 0
        self.last_drop = ""
        self._decoder = Decoder(sort=True)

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
            rows = self._store_successors(sample, stamps, now, latest, waited)
        for row in rows:
            child, stamp = names.children[row], stamps[row]
            history = self._own_history(child, static, now)
            if repeats:
                alone = Names([names.parents[row]], [child])
                sample = Sample(alone, values[row : row + 1], publisher)
            fault = faults[row] if faults else ""
            if not fault and not static and (fault := self._stamp_fault(stamp, latest)):
                history.note_arrival(stamp, sample)  # it may be a rival's, on another clock
            if fault:
                self.count_drop(f"a transform of frame '{child}' {fault}")
                history.fault, history.parent = fault, ""
                self.version += 1
            elif static:
                self.set_static(child, sample, now)
            else:
                self._store(child, history, stamp, sample, _arrival(history, stamp, now, waited))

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

    def count_drop(self, cause: str) -> None:
        """Note something that could not be stored."""
        self.dropped += 1
        self.last_drop = cause

    def forget_moving(self) -> None:
        """Drop all moving frames, because the clock has jumped back."""
        for name in [name for name, history in self.frames.items() if not history.static]:
            del self.frames[name]
        self.version += 1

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
            self.version += 1
        self.watched &= self.frames.keys()
        drop_old_samples(self.frames)
        self._decoder.tidy(len(self.frames))
        for names in dict.fromkeys(h.samples[-1].names for h in self.frames.values() if h.samples):
            self._share(names)

    def _stamp_fault(self, stamp: int, latest: int) -> str:
        if stamp in self.old_stamps:
            return "may be from before the clock jumped back; publish the frame again"
        if stamp > latest:
            return "is stamped in the future; check the clocks and use_sim_time"
        return ""

    def _own_history(self, child: str, static: bool, now: int) -> History:
        """Return a frame's history, after copying it if other frames share it."""
        history = self.frames.get(child)
        if history is None:
            history = self.frames[child] = History(static, now)
        elif history.shared:
            history.shared_by = None
            lists = history.stamps.copy(), history.samples.copy(), history.arrivals.copy()
            history = self.frames[child] = History(False, history.arrival, *lists)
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
        if stamps.count(stamp) < len(stamps) or self._stamp_fault(stamp, latest):
            return False
        if history is None:
            history = History(False, now, shared=True, shared_by=names)
            self.frames.update(dict.fromkeys(names.children, history))
        arrival = _arrival(history, stamp, now, waited)
        self._store(names.children[0], history, stamp, sample, arrival)
        return True

    def _store_successors(
        self, sample: Sample, stamps: list[int], now: int, latest: int, waited: int
    ) -> list[int]:
        """Store the transforms that simply follow their frame's last, and return the others' rows.

        Nearly all do, so this loop decides how many transforms a second the node can take.
        """
        names, others = sample.names, []
        find, old_stamps = self.frames.get, self.old_stamps
        for parent, child, stamp in zip(names.parents, names.children, stamps, strict=True):
            history = find(child)
            if (
                history
                and history.parent == parent
                and history.stamps[-1] < stamp <= latest
                and stamp not in old_stamps
            ):
                history.arrival = _arrival(history, stamp, now, waited) if waited else now
                history.stamps.append(stamp)
                history.samples.append(sample)
                history.arrivals.append((stamp, sample))
            else:
                others.append(names.rows[child])
        return others

    def _store(self, child: str, history: History, stamp: int, sample: Sample, now: int) -> None:
        """Store a moving transform in a history, which `child` may share with other frames."""
        if history.static:
            history = self.frames[child] = History(False, now)
        history.note_arrival(stamp, sample)
        stamps, samples = history.stamps, history.samples
        if history.is_superseded_by(stamp):
            if not stamps or history.fault:
                self.version += 1
            if not history.shared:
                parent = sample.names.parent_of(child)
                self.version += parent != history.parent
                history.parent = parent
            while stamps and stamps[-1] >= stamp:
                del stamps[-1], samples[-1]
            stamps.append(stamp)
            samples.append(sample)
            history.arrival, history.fault = now, ""
        elif stamp < stamps[-1] - CACHE_TIME:
            self.count_drop(f"frame '{child}' has a transform 10 s older than its newest")
        else:
            history.insert(stamp, sample)

    def _share(self, names: Names) -> None:
        """Give the frames of a message one history, if theirs are all equal."""
        first, *others = (self.frames.get(child) for child in names.children)
        if first is None or first.static or first.shared or first.fault or not others:
            return
        if all(history and _content(history) == _content(first) for history in others):
            first.shared, first.shared_by, first.parent = True, names, ""
            self.frames.update(dict.fromkeys(names.children, first))
            self.version += 1


def _content(history: History) -> tuple[object, ...]:
    return history.arrival, history.fault, history.stamps, history.samples, history.arrivals


def _arrival(history: History, stamp: int, now: int, waited: int) -> int:
    """Return when a transform came, if it may have lain in a queue for `waited`."""
    return min(max(stamp - history.lead, now - waited), now) if waited else now
