"""Poses the scene's bodies by TF, and says which have no pose and why."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..errors import listed
from ..scene.body import Role
from ..scene.results import Contact
from ..tf.buffer import Buffer
from ..tf.composer import Replaced
from ..tf.flips import Flips
from ..tf.lookup import Located, Lookup
from ..tf.paths import Gap
from ..values import Floats
from .cause import Cause, Doubt
from .framed_scene import Frame, FramedScene
from .growth import Flipped, grow_hidden
from .joints import VELOCITY_SPAN, JointReading, Joints
from .riders import RiderFinder
from .state import WorldState
from .time import Time
from .way import Way

_MOST_LOOKUPS = 16  # that are kept, since finding their paths costs more than using them


class Tracker:
    """Holds the transforms, and gives the state of the world by them.

    Attributes:
        has_jumped: Whether the clock has jumped back since the last `sweep`.
    """

    def __init__(self, scene: FramedScene, time: Time) -> None:
        self.buffer = Buffer()
        self.flips = Flips(self.buffer)
        self.has_jumped = False
        self._scene, self._time = scene, time
        self._frames: list[Frame] | None = None
        self._lookup = Lookup(self.buffer, "", [])
        self._located = Located(np.empty((0, 4, 4)), {}, None)  # in the last `state`
        self._lookups: dict[object, Lookup] = {}
        self._last_seen: dict[Frame, Floats] = {}
        self._watched = 0
        self._way = Way(scene, self.buffer, self.flips)
        self._riders = RiderFinder(scene, self.buffer)

    def update(self) -> None:
        """Look at the transforms that have come. Call this after each delivery."""
        self.flips.update(self._time.steady, self._time.timeout)
        self._watched = len(self.buffer.watched)

    def forget_motion(self) -> None:
        """Forget all moving frames, because the clock has jumped back."""
        self.buffer.forget_moving()
        self.flips.forget()
        self._way.forget()
        self.has_jumped = True

    def state(self) -> WorldState:
        """Move the bodies to where TF has them now. Its causes are only those of the poses."""
        scene, time, frames = self._scene, self._time, self._scene.frames
        lookup = self._lookup_of(frames)
        self._located = located = lookup.locate(
            time.now, time.longest_age, self._way.jumped_frames(lookup)
        )
        if len(self.buffer.watched) != self._watched:  # the look-up has come upon new frames
            self.update()
        if self._last_seen:
            hidden = {frames[row] for row in lookup.stale_ages}
            self._last_seen = {f: pose for f, pose in self._last_seen.items() if f in hidden}
        grow_hidden(scene, lookup.stale_ages)
        self._keep_hidden(located)
        common = snapshot = scene.place(located.poses, located.gaps)
        if newest := lookup.newest():
            self._keep_hidden(newest)
            snapshot = scene.place(newest.poses, newest.gaps)
        newest = newest or located
        return WorldState(
            time.now if located.stamp is None else located.stamp,
            self._causes(newest.gaps | located.gaps),
            snapshot,
            scene.fixed_frame,
            time.steady + time.longest_age - lookup.oldest_age,
            scene.names_version,
            common,
            tuple(self._flipped(newest, choice) for choice in self._other_places()),
        )

    def with_joints(
        self, state: WorldState, measured: Mapping[str, JointReading] | None = None
    ) -> WorldState:
        """Add to the last `state` what questions about joint values need.

        Args:
            measured: What joint_states gives. With it, the joints' velocities are known too.
        """
        scene = self._scene
        joints = Joints(self.fresh_poses(scene.fixed_frame, scene.link_frames, {}), self._time.now)
        if disputed := self.buffer.disputed:
            frames = scene.link_frames.items()
            flipping = {link for link, f in frames if f in disputed and self._is_joint(f)}
            joints = replace(joints, flipping_links=frozenset(flipping))
        if measured is not None:
            joints = replace(joints, measured=measured, recent_poses=self._recent_link_poses())
        return replace(state, joints=joints, riders=self._riders.find())

    def contacts(self, state: WorldState) -> list[Contact]:
        """Return the pairs that collide in any view of the last `state`.

        Two links whose transforms are of different times may never have stood as the newest view
        has them. Such a pair does not count in that one.
        """
        assert state.snapshot and state.common
        if state.snapshot is state.common and not state.flipped:
            return state.common.contacts()
        found = {c.names: c for c in state.snapshot.contacts() if self.has_stood(c.names)}
        for view in (state.common, *(flipped.snapshot for flipped in state.flipped)):
            found |= {c.names: c for c in view.contacts() if c.names not in found}
        return list(found.values())

    def sweep(self, state: WorldState) -> dict[tuple[str, str], float]:
        """Return the pairs that touched on the way from the last such call to the last `state`."""
        assert state.common
        self.has_jumped = False
        return self._way.sweep(self._lookup, self._located, state.common)

    def has_stood(self, pair: tuple[str, str]) -> bool:
        """Return whether a pair counts in the newest view of the last `state`."""
        scene = self._scene
        if any(scene.builder.bodies[name].role is Role.OBSTACLE for name in pair):
            return True
        return self._lookup.in_step(scene.row_of(pair[0]), scene.row_of(pair[1]))

    def fresh_poses(
        self, fixed: str, links: Mapping[str, str], others: Mapping[str, str]
    ) -> dict[str, Floats]:
        """Return the newest pose in the frame `fixed` of each of these frames that has a fresh one.

        Args:
            links: The robot's frames, by the names that the result has for them.
            others: Further frames, likewise.
        """
        lookup = self._kept_lookup(fixed, links, others)
        located = lookup.locate(self._time.now, self._time.longest_age)
        return (lookup.newest() or located).by_name([*links, *others])

    def _kept_lookup(
        self, fixed: str, links: Mapping[str, str], others: Mapping[str, str]
    ) -> Lookup:
        key = fixed, tuple(links.values()), tuple(others.values())
        if key not in self._lookups:
            if len(self._lookups) >= _MOST_LOOKUPS:
                self._lookups.clear()
            self._lookups[key] = Lookup(self.buffer, *key)
        return self._lookups[key]

    def _recent_link_poses(self) -> tuple[dict[str, Floats], dict[str, Floats]]:
        frames = self._scene.link_frames
        lookup = self._kept_lookup(next(iter(frames.values()), ""), frames, {})
        newest = lookup.locate(self._time.now, self._time.longest_age)
        earlier = newest if newest.stamp is None else lookup.at(newest.stamp - VELOCITY_SPAN)
        return earlier.by_name(frames), newest.by_name(frames)

    def _lookup_of(self, frames: list[Frame]) -> Lookup:
        if frames is not self._frames:
            self._frames = frames
            self._lookup = Lookup(
                self.buffer,
                self._scene.fixed_frame,
                [frame.name for frame in frames if frame.of_robot],
                [frame.name for frame in frames if not frame.of_robot],
                {row for row, frame in enumerate(frames) if frame.may_age},
            )
        return self._lookup

    def _keep_hidden(self, located: Located) -> None:
        """Leave a hidden frame where it was, once TF no longer reaches back to its last stamp."""
        for row in self._lookup.stale_ages:
            frame = self._scene.frames[row]
            if row not in located.gaps:
                self._last_seen[frame] = located.poses[row].copy()
            elif frame in self._last_seen and self._lookup.is_below_fixed(row):
                located.poses[row] = self._last_seen[frame]
                del located.gaps[row]

    def _causes(self, gaps: Mapping[int, Gap]) -> list[Cause]:
        unplaced: dict[Gap, list[str]] = {}
        for row, gap in sorted(gaps.items()):
            unplaced.setdefault(gap, []).extend(self._scene.names_on(self._scene.frames[row]))
        causes = []
        for (reason, frame, age), names in unplaced.items():
            kind = Doubt.MISSING if age is None else Doubt.STALE
            causes.append(Cause(kind, listed(names, 3), reason, frame, age, tuple(names)))
        for frame in (
            self._lookup.crossed.keys() & self.flips.places.keys() if self.flips.places else ()
        ):
            parents = {
                self.buffer.parent_of(frame),
                *(it.parent for it in self.flips.places[frame]),
            }
            if len(parents) > 1:
                reason = "two publishers give it different parents; stop one, or rename its frame"
                causes.append(Cause(Doubt.AMBIGUOUS, f"frame '{frame}'", reason, frame))
        return causes

    def _other_places(self) -> Sequence[Replaced]:
        """Return each place of the robot's frames with each of the others', but the newest."""
        crossed = self._lookup.crossed
        flipping = {frame: it for frame, it in self.flips.places.items() if frame in crossed}
        if not flipping:
            return []
        sides = []
        for of_robot in (True, False):
            own = {frame: it for frame, it in flipping.items() if crossed[frame] == of_robot}
            ranks = range(max(map(len, own.values()), default=0))
            sides.append([{}, *({f: it[i] for f, it in own.items() if i < len(it)} for i in ranks)])
        choices = [robot | others for robot, others in product(*sides)][1:]
        for choice in list(choices):  # and again without the joints, for what-if questions
            outside = {frame: it for frame, it in choice.items() if not self._is_joint(frame)}
            choices += [outside] if outside and outside not in choices else []
        return choices

    def _is_joint(self, frame: str) -> bool:
        links = self._scene.link_frames.values()
        return frame in links and self.buffer.parent_of(frame) in links

    def _flipped(self, newest: Located, choice: Replaced) -> Flipped:
        scene, located = self._scene, self._lookup.newest(choice)
        assert located
        hidden = [row for row in located.gaps if row not in newest.gaps]
        located.poses[hidden] = newest.poses[hidden]
        snapshot = scene.copy_at(located.poses, newest.gaps)
        if any(map(self._is_joint, choice)):
            return Flipped(snapshot)
        # Relative to the robot's first body, since a flip of all together changes no distance.
        before, after = (np.linalg.inv(it.poses[0]) @ it.poses for it in (newest, located))
        rows = np.flatnonzero(np.abs(after - before).max(axis=(1, 2)) > 1e-6).tolist()
        moved = [
            n for row in rows if row not in newest.gaps for n in scene.names_on(scene.frames[row])
        ]
        shift = newest.poses[0] @ np.linalg.inv(located.poses[0])
        return Flipped(snapshot, moved, shift, newest.poses[0, :3, 3])
