"""Doubt about a body's place that has a bound becomes distance: the body grows by that bound."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geometry.poses import IDENTITY, apply, inverse
from ..robot.misfit import reaches
from ..robot.robot import Robot
from ..scene.snapshot import Snapshot
from ..values import Floats
from ..wire.cdr import SECOND
from .framed_scene import FramedScene


def grow_hidden(scene: FramedScene, stale_ages: Mapping[int, int]) -> None:
    """Grow each obstacle with a `max_speed` by the way that it may have gone since it was seen.

    Args:
        stale_ages: The age of each stale frame in nanoseconds, by its row in the scene's frames.
    """
    for given in scene.settings.bodies:
        if given.max_speed is None or (body := scene.body_of(given.label)) is None:
            continue
        growth = given.max_speed * stale_ages.get(scene.row_of(body.name), 0) / SECOND
        if body.growth != growth:
            scene.put(given.label, replace(body, growth=growth))


class Flipped(NamedTuple):
    """The scene with some frames in another of their places.

    Attributes:
        moved: The bodies that then lie otherwise relative to the robot's first body. There are none
            where a joint flips, since a question with joint values has its own.
        alignment: What takes that body back to its newest pose, where its origin is at `origin`.
    """

    snapshot: Snapshot
    moved: Sequence[str] = ()
    alignment: Floats = IDENTITY
    origin: Floats = IDENTITY[:3, 3]

    def growth(self, newest: Snapshot, robot: Robot) -> dict[str, float]:
        """Return how far any point of each moved body that the robot can reach is from `newest`."""
        growth = {}
        for name in self.moved:
            pose, other = newest.pose(name), self.snapshot.pose(name)
            if pose is None or other is None:
                continue
            motion = self.alignment @ other @ inverse(pose)
            own = (
                _displacement(motion, apply(pose @ it.body_from_mesh, bounds.mean(axis=0)), radius)
                for it in newest.body(name).elements
                for bounds in [it.mesh.bounds]
                for radius in [float(np.linalg.norm(bounds[1] - bounds[0])) / 2]
            )
            growth[name] = min(max(own), _displacement(motion, self.origin, _span(robot)))
        return growth


def _displacement(motion: Floats, center: Floats, radius: float) -> float:
    """Return how far a rigid motion moves any point of a ball, at most."""
    chord = np.sqrt(max(3 - np.trace(motion[:3, :3]), 0))
    return float(np.linalg.norm(apply(motion, center) - center) + chord * radius)


@lru_cache(4)  # a process may hold several nodes
def _span(robot: Robot) -> float:
    """Return how far any two points of a robot may be apart."""
    return 2 * reaches(robot)[robot.root]
