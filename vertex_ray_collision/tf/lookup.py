"""Poses in the fixed frame, by tf2's rules, and the reason wherever there is none.

The tree seldom changes, so the paths through it are kept and a tick only gathers new numbers.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ..values import Floats
from ..wire.cdr import SECOND
from .buffer import Buffer
from .composer import Composer, Instant, Replaced, Timing
from .history import History
from .paths import NoPose, PathFold

_TIMELESS = 1 << 63  # later than any stamp: the time of a path with only static transforms
_NOTHING: Replaced = {}
_MOST_COMPOSERS = 16  # that are kept; each serves one way in which the frames share times


class _Edge(NamedTuple):
    """A run of moving transforms that share one history, named by its first frame."""

    history: History
    frame: str
    upward: bool


_Path: TypeAlias = tuple[_Edge, ...]


class _FrameGroup(NamedTuple):
    """The frames that are behind the same moving transforms, and are looked up alike."""

    path: _Path | NoPose
    together: bool
    may_age: bool


class Located(NamedTuple):
    """A pose for each frame that was asked for, except those whose index is in `failures`."""

    poses: Floats
    failures: dict[int, NoPose]
    stamp: int | None  # of the frames looked up together; None if none of them moves

    def by_name(self, names: Iterable[str]) -> dict[str, Floats]:
        """Return the poses that there are, given a name for each frame."""
        return {name: self.poses[row] for row, name in enumerate(names) if row not in self.failures}


class Moment:
    """The time at which a `locate` took each group of frames."""

    def __init__(
        self,
        frames: Sequence[str],
        groups: Mapping[_FrameGroup, list[int]],
        times: list[int | NoPose],
    ) -> None:
        self._frames = frames
        self._timed = [
            (*it, t) for it, t in zip(groups.items(), times, strict=True) if isinstance(t, int)
        ]

    @cached_property
    def by_frame(self) -> dict[tuple[str, bool], int]:
        """The times of the frames that had one, by name and by whether they were `together`."""
        return {
            (self._frames[index], group.together): time
            for group, members, time in self._timed
            for index in members
        }

    def has_passed(self, history: History, stamp: int) -> bool:
        """Return whether some frames were looked up through a history, and none before a stamp."""
        times = [
            time + history.lead
            for (path, _, _), _, time in self._timed
            if not isinstance(path, NoPose) and any(edge.history is history for edge in path)
        ]
        return bool(times) and min(times) >= stamp


class Lookup:
    """Looks up the frames `together` at their newest common time, and each of `apart` at its own.

    Frames are numbered through both lists. All times are the node's, in nanoseconds.

    Args:
        may_age: The numbers of the frames that keep their last pose when they go stale.

    Attributes:
        oldest_age: The age of the oldest fresh transform in the last `locate`.
        stale_ages: The age of each frame of `may_age` that was stale then, by its number.
        crossed: The frames on the paths, each with whether it is on one to a frame of `together`.
    """

    def __init__(
        self,
        buffer: Buffer,
        fixed: str,
        together: Sequence[str],
        apart: Sequence[str] = (),
        may_age: Collection[int] = (),
    ) -> None:
        self.oldest_age = 0
        self.stale_ages: dict[int, int] = {}
        self.crossed: dict[str, bool] = {}
        self._buffer, self._fixed, self._may_age = buffer, fixed, may_age
        self._frames, self._together = [*together, *apart], len(together)
        self._version = -1
        self._groups: dict[_FrameGroup, list[int]] = {}
        self._paths: list[_Path | NoPose] = []
        self._composers: dict[tuple[Timing, tuple[int | None, ...]], Composer] = {}
        self._moving: list[History] = []  # on all valid paths
        self._of_robot: set[History] = set()  # on those of the frames `together`
        self._times: list[int | NoPose] = []  # by group, in the last `locate`
        self._all_equally_new = False

    def locate(self, now: int, timeout: int, replaced: Replaced = _NOTHING) -> Located:
        """Return poses that all held at one time. A transform older than `timeout` is stale."""
        self._find_paths()
        self.oldest_age, self.stale_ages = 0, {}
        newest = self._newest_times(now, timeout)
        common = _TIMELESS
        for group, time in zip(self._groups, newest, strict=True):
            if group.together and isinstance(time, int) and time < common:
                common = time
        self._times = [
            common if group.together and isinstance(time, int) else time
            for group, time in zip(self._groups, newest, strict=True)
        ]
        poses, failures = self._compose(self._times, Timing.ALIGNED, replaced)
        return Located(poses, failures, None if common == _TIMELESS else common)

    def moment(self) -> Moment:
        """Return the times of the last `locate`."""
        return Moment(self._frames, self._groups, self._times)

    def span_since(self, before: Moment) -> tuple[int, int] | None:
        """Return the times between which frames have moved on since then, if any has."""
        spans = [it for it in self._spans(before) if not isinstance(it, NoPose) and it[0] < it[1]]
        return (min(spans)[0], max(end for _, end in spans)) if spans else None

    def between(self, before: Moment, time: int, replaced: Replaced) -> Located:
        """Return the poses at a time, which is clamped between `before` and the last `locate`."""
        times = [
            s if isinstance(s, NoPose) else min(max(time, s[0]), s[1]) for s in self._spans(before)
        ]
        return Located(*self._compose(times, Timing.ALIGNED, replaced), time)

    def newest(self, replaced: Replaced = _NOTHING) -> Located | None:
        """Return the poses by each transform's newest value, or None if `locate` just gave those.

        Here no slow or silent publisher holds another one back. Only for a frame of `apart` that
        hangs from the robot, such as a tag that its camera saw, is the robot taken at that stamp.
        """
        lagging = not self._all_equally_new and any(
            edge.history.stamps[-1] - edge.history.lead != time
            for group, time in zip(self._groups, self._times, strict=True)
            if isinstance(time, int) and not isinstance(group.path, NoPose)
            for edge in group.path
        )
        if not (lagging or replaced):
            return None
        of_robot = self._of_robot
        times: list[int | NoPose] = []
        for (path, _, _), time in zip(self._groups, self._times, strict=True):
            if isinstance(path, NoPose) or isinstance(time, NoPose):
                times.append(time)
            elif path and not path[-1].upward and path[-1].history not in of_robot:
                times.append(path[-1].history.stamps[-1])
            else:
                times.append(_TIMELESS)
        return Located(*self._compose(times, Timing.NEWEST, replaced, of_robot), None)

    def at(self, stamp: int) -> Located:
        """Return the poses at exactly this stamp, however old it is, as tf2 would."""
        self._find_paths()
        times = [_invalid(group.path) or stamp for group in self._groups]
        poses, failures = self._compose(times, Timing.STAMPED, _NOTHING)
        if not self._buffer.disputed.isdisjoint(self.crossed):
            dispute_on = PathFold[NoPose | None](self._fixed, None, self._parent, self._dispute)
            failures |= {
                i: failure for i, frame in enumerate(self._frames) if (failure := dispute_on(frame))
            }
        return Located(poses, failures, stamp)

    def in_step(self, first: int, second: int) -> bool:
        """Return whether the transforms between two located frames have one newest stamp."""
        a, b = self._paths[first], self._paths[second]
        if isinstance(a, NoPose) or isinstance(b, NoPose):
            return False
        between = {edge.history for edge in a} ^ {edge.history for edge in b}
        return len({history.stamps[-1] for history in between}) <= 1

    def is_below_fixed(self, index: int) -> bool:
        """Return whether a frame has a valid path that crosses no moving transform upward."""
        path = self._paths[index]
        return not isinstance(path, NoPose) and not any(edge.upward for edge in path)

    def _spans(self, before: Moment) -> list[tuple[int, int] | NoPose]:
        keys = ((self._frames[rows[0]], group.together) for group, rows in self._groups.items())
        starts = map(before.by_frame.get, keys)
        return [
            end if isinstance(end, NoPose) else (end if start is None else min(start, end), end)
            for start, end in zip(starts, self._times, strict=True)
        ]

    def _dispute(self, _: NoPose | None, frame: str, upward: bool) -> NoPose | None:
        reason = f"frame '{frame}' is given different places; stop one of its publishers"
        return NoPose(reason, frame) if frame in self._buffer.disputed else None

    def _parent(self, frame: str, upward: bool) -> str | NoPose | None:
        if (history := self._buffer.frames.get(frame)) and not history.samples:
            return _faulty(frame, history)
        return self._buffer.parent_of(frame)

    def _compose(
        self,
        times: list[int | NoPose],
        timing: Timing,
        replaced: Replaced,
        of_robot: Collection[History] = (),
    ) -> tuple[Floats, dict[int, NoPose]]:
        slots: dict[int, int] = {}  # the distinct times, numbered
        wanted: list[int | None] = []  # each group's slot
        failures: dict[int, NoPose] = {}
        for time, members in zip(times, self._groups.values(), strict=True):
            if isinstance(time, NoPose):
                failures.update(dict.fromkeys(members, time))
                wanted.append(None)
            else:
                wanted.append(slots.setdefault(time, len(slots)))

        instants = [Instant(time, timing, of_robot) for time in slots]
        composer = self._composers.get(key := (timing, tuple(wanted)))
        poses = composer.poses(instants, replaced) if composer else None
        if composer is None or poses is None:
            groups = zip(wanted, self._groups.values(), strict=True)
            asked = {i: slot for slot, members in groups if slot is not None for i in members}
            composer = Composer(self._buffer, self._fixed, instants, self._frames, asked)
            if len(self._composers) >= _MOST_COMPOSERS:
                self._composers.clear()
            self._composers[key] = composer
            poses = composer.poses(instants, replaced)
            assert poses is not None
        return poses, failures | composer.failures

    def _find_paths(self) -> None:
        """Group the frames by the moving transforms that are now between them and the fixed one."""
        buffer = self._buffer
        if self._version == buffer.version:
            return

        def extend(path: _Path | NoPose, frame: str, upward: bool) -> _Path | NoPose:
            history, self.crossed[frame] = buffer.frames[frame], False
            if isinstance(path, NoPose):
                return path
            if history.fault:
                return _faulty(frame, history)
            if history.static or (
                path and (path[-1].history, path[-1].upward) == (history, upward)
            ):
                return path
            return (*path, _Edge(history, frame, upward))

        self.crossed = {}
        path_to = PathFold[_Path | NoPose](self._fixed, (), self._parent, extend)
        self._paths = [path_to(frame) for frame in self._frames]
        above_fixed = set(buffer.ancestry(self._fixed))
        for frame in self._frames[: self._together]:
            between = above_fixed.symmetric_difference(buffer.ancestry(frame))
            self.crossed.update(dict.fromkeys(between & self.crossed.keys(), True))
        buffer.watched.update(self.crossed)
        self._groups, self._composers, self._version = {}, {}, buffer.version
        for index, path in enumerate(self._paths):
            group = _FrameGroup(path, index < self._together, index in self._may_age)
            self._groups.setdefault(group, []).append(index)
        edges = [
            (g, edge) for g in self._groups if not isinstance(g.path, NoPose) for edge in g.path
        ]
        self._moving = list({edge.history: None for _, edge in edges})
        self._of_robot = {edge.history for group, edge in edges if group.together}

    def _newest_times(self, now: int, timeout: int) -> list[int | NoPose]:
        """Return `_newest_time` for each group. While all is fresh, a history is looked at once."""
        times, oldest = {}, now
        for history in self._moving:
            stamp = history.stamps[-1]
            times[history], oldest = stamp - history.lead, min(oldest, stamp, history.arrival)
        self._all_equally_new = len(set(times.values())) <= 1
        if now - oldest > timeout:
            return [self._newest_time(group, now, timeout) for group in self._groups]
        self.oldest_age = now - oldest
        newest: list[int | NoPose] = []
        for path, _, _ in self._groups:
            if isinstance(path, NoPose):
                newest.append(path)
            else:
                newest.append(min([times[edge.history] for edge in path]) if path else _TIMELESS)
        return newest

    def _newest_time(self, group: _FrameGroup, now: int, timeout: int) -> int | NoPose:
        """Return the oldest of the path's newest times, if all of the path is fresh."""
        if isinstance(group.path, NoPose):
            return group.path
        newest = _TIMELESS
        for history, frame, upward in group.path:
            age = now - min(history.stamps[-1], history.arrival)
            if age <= timeout:
                self.oldest_age = max(self.oldest_age, age)
            elif group.may_age and not upward:
                for index in self._groups[group]:
                    self.stale_ages[index] = max(age, self.stale_ages.get(index, 0))
            else:
                fix = "check its publisher, or raise tf_timeout"
                if now - history.arrival < age - timeout:
                    fix = "it arrives with old stamps, so check the clocks and use_sim_time"
                return NoPose(f"frame '{frame}' is stale; {fix}", frame, age / SECOND)
            newest = min(newest, history.stamps[-1] - history.lead)
        return newest


def _invalid(path: _Path | NoPose) -> NoPose | None:
    return path if isinstance(path, NoPose) else None


def _faulty(frame: str, history: History) -> NoPose:
    return NoPose(f"the latest transform of frame '{frame}' {history.fault}", frame)
