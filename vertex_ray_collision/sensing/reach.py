"""A ball that holds all that a robot can touch without driving."""

import math
from functools import lru_cache

import numpy as np

from ..robot.reaches import reaches
from ..robot.robot import Robot
from ..scene.body import Body, Role
from ..scene.snapshot import Snapshot

NOWHERE = 0.0, 0.0, 0.0, 0.0
_WITHOUT_URDF = 3.0  # metres
_LONGEST = 10.0
_ROOM = 0.1


def reach_of(scene: Snapshot, padding: float) -> tuple[float, float, float, float]:
    """Return its centre and its radius. It lies around the robot's first body that has a pose."""
    robot, firsts = scene.robot, {}
    for body in scene.robot_bodies:
        part = body.part_in(robot) if robot else 0
        if part not in firsts and (pose := scene.pose(body.name)) is not None:
            own = _from_links(robot).get(body.holder) if robot else None
            firsts[part] = pose[:3, 3].tolist(), own or _WITHOUT_URDF
    if not firsts:
        return NOWHERE
    loads = [_extent(body) for body in scene.robot_bodies if body.role is Role.CARRIED]
    room = max(loads, default=0) + padding + _ROOM
    (x, y, z), _ = next(iter(firsts.values()))
    radii = (math.dist(at, (x, y, z)) + min(own + room, _LONGEST) for at, own in firsts.values())
    return x, y, z, max(radii)


@lru_cache(4)
def _from_links(robot: Robot) -> dict[str, float]:
    """Return for each link how far any point of the robot can be from it."""
    from_root, travel = {robot.root: 0.0}, 0.0
    for joint in robot.description.joints:
        slides = joint.type == "prismatic" and joint.limits and math.isfinite(sum(joint.limits))
        stroke = float(np.abs(joint.limits or 0).max()) if slides else 0.0
        offset = float(np.linalg.norm(joint.parent_from_joint[:3, 3]))
        from_root[joint.child] = from_root[joint.parent] + offset + stroke
        travel += stroke
    whole = reaches(robot)[robot.root] + travel
    return {link: way + whole for link, way in from_root.items()}


def _extent(body: Body) -> float:
    corners = (np.abs(element.mesh.bounds).max(axis=0) for element in body.elements)
    size = max((float(np.linalg.norm(corner)) for corner in corners), default=0.0)
    return size + float(np.linalg.norm(body.holder_from_body[:3, 3]))
