"""Poses in the fixed frame, by tf2's rules, and the reason wherever there is none.

The tree seldom changes, so the walks through it are kept and a tick only gathers new numbers.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from ..values import Floats
from ..wire.cdr import SECOND
from .buffer import Buffer, History
from .plan import Plan
from .walk import Gap, Walk

_TIMELESS = 1 << 63  # later than any stamp: the time of a path with only static transforms

_Path: TypeAlias = tuple[tuple[History, str], ...]  # its histories, each with its first frame


class Located(NamedTuple):
    """A pose for each frame that was asked for, except those whose index is in `gaps`."""

    poses: Floats
    gaps: dict[int, Gap]
    stamp: int | None  # of the frames looked up together; None if none of them moves


class Lookup:
    """The frames `together` at their newest common time, and each of `apart` at its own."""

    def __init__(
        self, buffer: Buffer, fixed: str, together: Sequence[str], apart: Sequence[str] = ()
    ) -> None:
        self._buffer, self._fixed = buffer, fixed
        self._frames, self._together = [*together, *apart], len(together)
        self._version = -1
        self._groups: dict[tuple[_Path | Gap, bool], list[int]] = {}
        self._plan: Plan | None = None
        self._wanted: list[int | None] = []

    def locate(self, now: int, timeout: int) -> Located:
        """A moving frame is stale once it is `timeout` older than the node's time `now`."""
        if self._version != self._buffer.version:
            self._find_paths()
        newest = [(_newest_time(path, now, timeout), shared) for path, shared in self._groups]
        common = min(
            (t for t, shared in newest if shared and isinstance(t, int)), default=_TIMELESS
        )
        slots: dict[int, int] = {}  # the distinct times, numbered
        wanted: list[int | None] = []  # each group's slot
        gaps: dict[int, Gap] = {}
        for (time, shared), members in zip(newest, self._groups.values(), strict=True):
            if isinstance(time, Gap):
                gaps.update(dict.fromkeys(members, time))
                wanted.append(None)
            else:
                wanted.append(slots.setdefault(common if shared else time, len(slots)))

        times, plan = list(slots), self._plan
        brackets = plan.brackets(times) if plan and self._wanted == wanted else None
        if plan is None or brackets is None:
            groups = zip(wanted, self._groups.values(), strict=True)
            asked = {i: slot for slot, members in groups if slot is not None for i in members}
            plan = Plan(self._buffer, self._fixed, times, self._frames, asked)
            self._plan, self._wanted = plan, wanted
            brackets = plan.brackets(times)
            assert brackets is not None
        return Located(
            plan.poses(brackets), gaps | plan.gaps, None if common == _TIMELESS else common
        )

    def _find_paths(self) -> None:
        """Groups the frames by the histories between them and the fixed frame, at present."""
        histories = self._buffer.frames

        def parent(frame: str) -> str | Gap | None:
            if (history := histories.get(frame)) is None:
                return None
            samples = history.samples
            return samples[-1].names.parent_of(frame) if samples else _faulty(frame, history)

        def extend(path: _Path, frame: str, _: bool) -> _Path:
            history = histories[frame]
            timeless = history.static and not history.fault
            return (
                path if timeless or (path and path[-1][0] is history) else (*path, (history, frame))
            )

        walk = Walk[_Path](self._fixed, (), parent, extend)
        self._groups, self._plan, self._version = {}, None, self._buffer.version
        for index, frame in enumerate(self._frames):
            self._groups.setdefault((walk(frame), index < self._together), []).append(index)


def _faulty(frame: str, history: History) -> Gap:
    return Gap(f"the latest transform of frame '{frame}' {history.fault}", frame)


def _newest_time(path: _Path | Gap, now: int, timeout: int) -> int | Gap:
    """The oldest of the path's newest stamps, if all of it is sound and fresh."""
    if isinstance(path, Gap):
        return path
    for history, frame in path:
        if history.fault:
            return _faulty(frame, history)
        age = now - min(history.stamps[-1], history.heard)
        if age > timeout:
            mend = "check its publisher, or raise tf_timeout"
            if now - history.heard < age - timeout:
                mend = "it arrives with old stamps, so check the clocks and use_sim_time"
            return Gap(f"frame '{frame}' is stale; {mend}", frame, age / SECOND)
    return min((history.stamps[-1] for history, _ in path), default=_TIMELESS)
