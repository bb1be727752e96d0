"""Poses the scene's bodies by TF, and says which have no pose and why."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import listed
from ..robot.joint_states import Reading
from ..scene.body import Role
from ..scene.encounters import BASE
from ..scene.results import Contact
from ..tf.buffer import Buffer
from ..tf.flips import Flips
from ..tf.lookup import Located, Lookup, Moment
from ..tf.paths import NoPose
from ..values import Floats
from ..wire.cdr import SECOND
from .cause import Cause, Doubt
from .flipped import Flipped
from .framed_scene import BodyFrame, FramedScene, framed
from .joints import VELOCITY_SPAN, Joints
from .riders import RiderFinder
from .state import WorldState
from .sweeper import Sweeper
from .time import Time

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
        self._frames: list[BodyFrame] | None = None
        self._lookup = Lookup(self.buffer, "", [])
        self._located = self._newest = Located(np.empty((0, 4, 4)), {}, None)  # in the last `state`
        self._lookups: dict[object, Lookup] = {}
        self._last_seen: dict[BodyFrame, Floats] = {}
        self._watched = 0
        self._sweeper = Sweeper(scene, self.buffer, self.flips)
        self._flipped = Flipped(scene, self.buffer, self.flips)
        self._riders = RiderFinder(scene, self.buffer)

    def update(self) -> None:
        """Look at the transforms that have come. Call this after each delivery."""
        self.flips.update(self._time.steady, self._time.timeout)
        self._watched = len(self.buffer.watched)

    def forget_motion(self) -> None:
        """Forget all moving frames, because the clock has jumped back."""
        self.buffer.forget_moving()
        self.flips.forget()
        self._sweeper.forget()
        self.has_jumped = True

    def state(self) -> WorldState:
        """Move the bodies to where TF has them now. Its causes are only those of the poses."""
        scene, time, frames = self._scene, self._time, self._scene.frames
        lookup = self._lookup_of(frames)
        self._located = located = lookup.locate(
            time.now, time.longest_age, self._sweeper.jumped_frames(lookup)
        )
        if len(self.buffer.watched) != self._watched:  # the look-up has come upon new frames
            self.update()
        if self._last_seen:
            hidden = {frames[row] for row in lookup.stale_ages}
            self._last_seen = {f: pose for f, pose in self._last_seen.items() if f in hidden}
        self._grow_hidden()
        self._keep_hidden(located)
        common = snapshot = scene.place(located.poses, located.failures)
        if newest := lookup.newest():
            self._keep_hidden(newest)
            snapshot = scene.place(newest.poses, newest.failures)
        self._newest = newest = newest or located
        return WorldState(
            time.now if located.stamp is None else located.stamp,
            self._causes(newest.failures | located.failures),
            snapshot,
            scene.fixed_frame,
            time.steady + time.longest_age - lookup.oldest_age,
            scene.names_version,
            common,
            self._flipped.snapshots(lookup, newest),
        )

    def with_joints(
        self, state: WorldState, measured: Mapping[str, Reading] | None = None
    ) -> WorldState:
        """Add to the last `state` what questions about joint values need.

        Args:
            measured: What joint_states gives. With it, the joints' velocities are known too.
        """
        scene = self._scene
        link_poses = self.fresh_poses(scene.fixed_frame, scene.link_frames, {})
        joints = Joints(link_poses, self._time.now, self._flipped.links())
        if measured is not None:
            joints = replace(joints, measured=measured, recent_poses=self._recent_link_poses())
        growth = self._flipped.growth(self._lookup, self._newest)
        age_of = partial(
            _age_of, state, self._lookup.moment(), self._time.now, self._time.longest_age
        )
        return replace(
            state, joints=joints, riders=self._riders.find(), growth=growth, age_of=age_of
        )

    def contacts(self, state: WorldState) -> list[Contact]:
        """Return the pairs that collide in any view of the last `state`.

        Two links whose transforms are of different times may never have stood as the newest view
        has them. Such a pair does not count in that one, unless they are of two robots: one that
        is slow to report must not hide where the other has gone.
        """
        assert state.snapshot and state.common
        if state.snapshot is state.common and not state.flipped:
            return state.common.contacts()
        found = {c.names: c for c in state.snapshot.contacts() if self.counts_as_newest(c.names)}
        for view in (state.common, *state.flipped):
            found |= {c.names: c for c in view.contacts() if c.names not in found}
        return list(found.values())

    def sweep(self, state: WorldState) -> dict[tuple[str, str], float]:
        """Return the pairs that touched on the way from the last such call to the last `state`."""
        assert state.common
        self.has_jumped = False
        return self._sweeper.sweep(self._lookup, self._located, state.common)

    def counts_as_newest(self, pair: tuple[str, str]) -> bool:
        """Return whether a pair counts in the newest view of the last `state`."""
        scene, robot = self._scene, self._scene.robot
        first, second = (scene.builder.bodies[name] for name in pair)
        if Role.OBSTACLE in (first.role, second.role):
            return True
        if robot and first.part_in(robot) != second.part_in(robot):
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

    def _lookup_of(self, frames: list[BodyFrame]) -> Lookup:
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

    def _grow_hidden(self) -> None:
        """Grow each obstacle with a `max_speed` by the way it may have gone since it was seen."""
        scene, ages = self._scene, self._lookup.stale_ages
        for given in scene.settings.bodies:
            if given.max_speed is None or (body := scene.body_of(given.label)) is None:
                continue
            growth = given.max_speed * ages.get(scene.row_of(body.name), 0) / SECOND
            if body.growth != growth:
                scene.put(given.label, replace(body, growth=growth))

    def _keep_hidden(self, located: Located) -> None:
        """Leave a hidden frame where it was, once TF no longer reaches back to its last stamp."""
        for row in self._lookup.stale_ages:
            frame = self._scene.frames[row]
            if row not in located.failures:
                self._last_seen[frame] = located.poses[row].copy()
            elif frame in self._last_seen and self._lookup.is_below_fixed(row):
                located.poses[row] = self._last_seen[frame]
                del located.failures[row]

    def _causes(self, failures: Mapping[int, NoPose]) -> list[Cause]:
        unplaced: dict[NoPose, list[str]] = {}
        for row, failure in sorted(failures.items()):
            unplaced.setdefault(failure, []).extend(self._scene.names_on(self._scene.frames[row]))
        causes = []
        for (reason, frame, age), names in unplaced.items():
            kind = Doubt.MISSING if age is None else Doubt.STALE
            causes.append(Cause(kind, listed(names, 3), reason, frame, age, tuple(names)))
        return causes + self._flipped.causes(self._lookup)


def _age_of(state: WorldState, moment: Moment, now: int, timeout: int, name: str) -> float:
    """A pose that is older than `timeout` either holds for good, or has been grown for its age."""
    if name == BASE:
        return max(now - state.stamp, 0) / SECOND
    body = framed(state.placed.body(name))
    stamps = body.stamp, moment.by_frame.get((body.frame, body.role is not Role.OBSTACLE), now)
    ages = [now - it for it in stamps if it and (now - it <= timeout or body.sensed)]
    return max([0, *ages]) / SECOND
