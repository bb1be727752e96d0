"""The scene with the frames that flip in their other places."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import numpy as np

from ..geometry.poses import apply, inverse
from ..robot.reaches import reaches
from ..robot.robot import Robot
from ..scene.snapshot import Snapshot
from ..tf.buffer import Buffer
from ..tf.flips import Flips
from ..tf.lookup import Located, Lookup
from ..tf.steps import Place
from ..values import Floats
from .cause import Cause, Doubt
from .framed_scene import FramedScene, framed

_MOST_VIEWS = 5  # of the robot's frames, and as many of the others'


class Flipped:
    """Works on the scene as a `Lookup` has just placed it, at the poses `newest`."""

    def __init__(self, scene: FramedScene, buffer: Buffer, flips: Flips) -> None:
        self._scene, self._buffer, self._flips = scene, buffer, flips

    def snapshots(self, lookup: Lookup, newest: Located) -> tuple[Snapshot, ...]:
        """Return the scene for each other word on the robot with each on the obstacles.

        A message counts whole. Joints that cancel each other's motion would otherwise be put
        together into a pose that nobody has claimed.
        """
        if not (flipping := self._flipping(lookup)):
            return ()
        samples = dict.fromkeys(place.sample for places in flipping.values() for place in places)
        sides: dict[bool, list[dict[str, Place]]] = {True: [], False: []}
        for sample in samples:
            word = {f: Place.of(f, sample) for f in sample.names.rows if f in lookup.crossed}
            views = sides[any(lookup.crossed[frame] for frame in word)]
            if (view := next((v for v in views if v.keys().isdisjoint(word)), None)) is not None:
                view.update(word)
            elif len(views) < _MOST_VIEWS:
                views.append(word)
        _, *choices = product([{}, *sides[True]], [{}, *sides[False]])
        poses = (_poses(lookup, newest, robot | others) for robot, others in choices)
        return tuple(self._scene.copy_at(one, newest.failures) for one in poses)

    def growth(self, lookup: Lookup, newest: Located) -> dict[str, float]:
        """Return how far each body may be from its newest pose, relative to the robot.

        The robot's joints do not count, since a question with joint values has its own.
        """
        outside = {f: it for f, it in self._flipping(lookup).items() if not self._is_joint(f)}
        growth: dict[str, float] = {}
        for rank in range(max(map(len, outside.values()), default=0)):
            choice = {frame: it[rank] for frame, it in outside.items() if rank < len(it)}
            for name, metres in self._displacements(newest, _poses(lookup, newest, choice)):
                growth[name] = max(metres, growth.get(name, 0.0))
        return growth

    def links(self) -> frozenset[str]:
        """Return the links whose own joint is disputed."""
        disputed = self._buffer.disputed
        frames = self._scene.link_frames.items() if disputed else ()
        return frozenset(link for link, f in frames if f in disputed and self._is_joint(f))

    def causes(self, lookup: Lookup) -> list[Cause]:
        """Return a cause for each frame that flips between parents, which has no bound."""
        reason = "two publishers give it different parents; stop one, or rename its frame"
        return [
            Cause(Doubt.AMBIGUOUS, f"frame '{frame}'", reason, frame)
            for frame, places in self._flipping(lookup).items()
            if any(place.parent != self._buffer.parent_of(frame) for place in places)
        ]

    def _flipping(self, lookup: Lookup) -> dict[str, list[Place]]:
        return {frame: it for frame, it in self._flips.places.items() if frame in lookup.crossed}

    def _is_joint(self, frame: str) -> bool:
        links, bases = self._scene.link_frames.values(), self._scene.cell.bases.values()
        return frame in links and frame not in bases and self._buffer.parent_of(frame) in links

    def _displacements(self, newest: Located, other: Floats) -> Iterator[tuple[str, float]]:
        """Only the points that the robot can reach matter. Its first body is the origin."""
        scene, robot = self._scene, self._scene.robot
        if robot is None or 0 in newest.failures:
            return
        before, after = (inverse(poses[0]) @ poses for poses in (newest.poses, other))
        of_robot = [
            r for r, f in enumerate(scene.frames) if f.of_robot and r not in newest.failures
        ]
        apart = np.linalg.norm(before[of_robot, :3, 3], axis=1).max() if robot.parts else 0.0
        for row in np.flatnonzero(np.abs(after - before).max(axis=(1, 2)) > 1e-6).tolist():
            motion = after[row] @ inverse(before[row])
            most = _displacement(motion, np.zeros(3), _span(robot) + apart)
            for name in () if row in newest.failures else scene.names_on(scene.frames[row]):
                body = framed(scene.builder.bodies[name])
                for element in body.elements:
                    pose = before[row] @ body.frame_from_body @ element.body_from_mesh
                    low, high = element.mesh.bounds
                    center = apply(pose, (low + high) / 2)
                    radius = float(np.linalg.norm(high - low)) / 2
                    if robot.parts and body.holder in scene.link_frames:  # joints may move it
                        radius = _span(robot)
                    yield name, min(_displacement(motion, center, radius), most)


def _poses(lookup: Lookup, newest: Located, choice: dict[str, Place]) -> Floats:
    """A hidden obstacle that TF no longer reaches stays where `newest` has kept it."""
    located = lookup.newest(choice)
    assert located
    located.poses[list(located.failures)] = newest.poses[list(located.failures)]
    return located.poses


def _displacement(motion: Floats, center: Floats, radius: float) -> float:
    """Return how far a rigid motion moves any point of a ball, at most."""
    chord = np.sqrt(max(3 - np.trace(motion[:3, :3]), 0))
    return float(np.linalg.norm(apply(motion, center) - center) + chord * radius)


@lru_cache(4)  # a process may hold several nodes
def _span(robot: Robot) -> float:
    """Return how far any two points of a robot may be apart."""
    return 2 * reaches(robot)[robot.root]
