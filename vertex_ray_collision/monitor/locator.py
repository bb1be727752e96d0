"""Poses the scene's bodies by TF, and says which have no pose and why."""

from typing import NamedTuple

from ..errors import listed
from ..inputs.source import Context
from ..scene.body import Role
from ..scene.results import Contact
from ..scene.snapshot import Snapshot
from ..tf.lookup import Lookup
from ..tf.paths import Gap
from ..values import Floats
from ..world.cause import Cause, Doubt
from ..world.framed_scene import Frame
from .growth import grow_hidden


class Placed(NamedTuple):
    """The scene in two views, which are one snapshot when all transforms are equally new.

    Attributes:
        common: The robot as it was at `stamp`, the newest time that all its transforms share.
        newest: Every transform at its newest value, so that no slow one holds the others back.
        fresh_for: The nanoseconds until the oldest transform goes stale.
    """

    common: Snapshot
    newest: Snapshot
    stamp: int
    fresh_for: int
    causes: list[Cause]


class Locator:
    """Looks up the frames of `context.scene` in `context.buffer`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._frames: list[Frame] | None = None
        self._lookup = Lookup(context.buffer, "", [])
        self._last_seen: dict[Frame, Floats] = {}

    def place(self) -> Placed:
        """Move the bodies to where TF has them now."""
        context, scene = self._context, self._context.scene
        if (frames := scene.frames) is not self._frames:
            self._frames = frames
            self._lookup = Lookup(
                context.buffer,
                scene.fixed_frame,
                [frame.name for frame in frames if frame.of_robot],
                [frame.name for frame in frames if not frame.of_robot],
                {row for row, frame in enumerate(frames) if frame.may_age},
            )
        lookup = self._lookup
        poses, gaps, stamp = lookup.locate(context.time.now, context.longest_age)
        if self._last_seen:
            hidden = {frames[row] for row in lookup.stale_ages}
            self._last_seen = {f: pose for f, pose in self._last_seen.items() if f in hidden}
        grow_hidden(context, lookup.stale_ages)
        self._keep_hidden(frames, poses, gaps)
        common = newest = scene.place(poses, gaps)
        if ahead := lookup.newest():
            self._keep_hidden(frames, ahead.poses, ahead.gaps)
            newest = scene.place(ahead.poses, ahead.gaps)
            gaps = ahead.gaps | gaps

        unplaced: dict[Gap, list[str]] = {}
        for row, gap in sorted(gaps.items()):
            unplaced.setdefault(gap, []).extend(scene.names_on(frames[row]))
        causes = [
            Cause(
                Doubt.MISSING if age is None else Doubt.STALE,
                listed(names, 3),
                reason,
                frame,
                age,
                tuple(names),
            )
            for (reason, frame, age), names in unplaced.items()
        ]
        stamp = context.time.now if stamp is None else stamp
        return Placed(common, newest, stamp, context.longest_age - lookup.oldest_age, causes)

    def contacts(self, placed: Placed) -> list[Contact]:
        """Return the pairs that collide in either view of the last `place`.

        Two links whose transforms are of different times may never have stood as the newest view
        has them. Such a pair counts only in the common view.
        """
        if placed.newest is placed.common:
            return placed.common.contacts()
        found = {c.names: c for c in placed.newest.contacts() if self.has_stood(c.names)}
        earlier = [contact for contact in placed.common.contacts() if contact.names not in found]
        return [*found.values(), *earlier]

    def has_stood(self, pair: tuple[str, str]) -> bool:
        """Return whether a pair counts in the newest view of the last `place`."""
        scene = self._context.scene
        if any(scene.builder.bodies[name].role is Role.OBSTACLE for name in pair):
            return True
        return self._lookup.in_step(scene.row_of(pair[0]), scene.row_of(pair[1]))

    def _keep_hidden(self, frames: list[Frame], poses: Floats, gaps: dict[int, Gap]) -> None:
        """Leave a hidden frame where it was, once TF no longer reaches back to its last stamp."""
        for row in self._lookup.stale_ages:
            frame = frames[row]
            if row not in gaps:
                self._last_seen[frame] = poses[row].copy()
            elif frame in self._last_seen and self._lookup.is_below_fixed(row):
                poses[row] = self._last_seen[frame]
                del gaps[row]
