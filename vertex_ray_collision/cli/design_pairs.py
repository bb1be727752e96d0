"""Finds the pairs of links that touch by design, by sampling the robot's configurations."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ..robot.fingers import fingers
from ..robot.robot import Robot
from ..scene.scene import Scene
from ..values import Floats
from . import output

ALWAYS = 0.95  # of the samples, as in MoveIt's Setup Assistant
_SAMPLES = 2000
_MOSTLY = 0.5  # of the samples


class DesignPairs(NamedTuple):
    """Each pair with what was seen of it, in words.

    Attributes:
        certain: These touch so often, or so plainly on purpose, that checking them is useless.
        doubtful: These touch at rest, but a robot can also drive them into each other.
    """

    certain: dict[tuple[str, str], str]
    doubtful: dict[tuple[str, str], str]


def find(scene: Scene, robot: Robot) -> DesignPairs:
    """Sorts out the scene's checked pairs."""
    lower, upper = robot.joint_limits.T
    rest, is_finger = robot.rest, fingers(robot)
    at_rest = _colliding(scene, rest)
    ends = [np.where(is_finger & np.isfinite(limit), limit, rest) for limit in (lower, upper)]
    gripping = _colliding(scene, ends[0]) | _colliding(scene, ends[1])
    found = DesignPairs({}, {})
    for pair, share in collision_shares(scene, robot, _SAMPLES, seed=0).items():
        if share >= ALWAYS:
            found.certain[pair] = f"they touch in {share:.0%} of all poses"
        elif pair in gripping and is_finger[_joints_between(robot, *pair)].all():
            found.certain[pair] = "they meet when the gripper moves"
        elif pair in at_rest:
            kind = found.certain if share > _MOSTLY else found.doubtful
            kind[pair] = f"they touch at rest, and in {share:.0%} of all poses"
    return found


def clear_pose(scene: Scene, robot: Robot) -> dict[str, float] | None:
    """Returns a few joint values that take the robot from rest to a clear pose, if it finds any."""
    rest, spread = robot.rest, np.linspace(0, 1, _SAMPLES)[:, None]
    samples = np.round(rest + spread * (robot.random_configurations(_SAMPLES, 0) - rest), 3)
    samples = np.clip(samples, *robot.joint_limits.T)
    q = next((sample for sample in samples if not scene.is_colliding(sample)), None)
    if q is None:
        return None
    for joint in range(len(q)):
        fewer = np.where(np.arange(len(q)) == joint, rest, q)
        q = q if scene.is_colliding(fewer) else fewer
    return {robot.joint_names[joint]: float(q[joint]) for joint in np.flatnonzero(q != rest)}


def collision_shares(
    scene: Scene, robot: Robot, samples: int, seed: int
) -> dict[tuple[str, str], float]:
    """Returns the share of the samples in which each checked pair collides."""
    collisions = Counter[tuple[str, str]]()
    with output.progress(samples, desc="sampling", unit=" poses") as advance_to:
        for done, q in enumerate(robot.random_configurations(samples, seed), start=1):
            collisions.update(contact.names for contact in scene.check(q).contacts)
            advance_to(done)
    return {pair: collisions[pair] / samples for pair in scene.pairs}


def _colliding(scene: Scene, q: Floats) -> set[tuple[str, str]]:
    return {contact.names for contact in scene.check(q).contacts}


def _joints_between(robot: Robot, first: str, second: str) -> list[int]:
    drives, between = robot.kinematics.drives, set[int]()
    for link in (first, second):
        frame = robot.kinematics.mounts[link].frame
        while frame >= 0:
            between ^= {frame}
            frame = drives[frame].parent
    return [drives[frame].variable for frame in between]
