"""Finds a link that has been measured where no value of its joint can put it."""

import math
from collections.abc import Mapping

import numpy as np

from ..geometry.poses import IDENTITY
from ..values import Floats
from .description import Joint
from .robot import Robot

_LEAST_REACH = 0.1  # metres, for what a link may carry


class Misfit:
    """Compares measured link poses with a robot's joints, apart from planar and floating ones."""

    def __init__(self, robot: Robot) -> None:
        kinematics, reaches = robot.kinematics, _reaches(robot)
        joints = [j for j in robot.description.joints if j.type not in ("planar", "floating")]
        rows = {joint.name: row for row, joint in enumerate(joints)}
        self._joints = joints
        self._origins = np.array([j.parent_from_joint for j in joints]).reshape(-1, 4, 4)
        self._axes = np.array([_axis(j) for j in joints]).reshape(-1, 3)
        self._slides = np.array([j.type == "prismatic" for j in joints], np.bool_)
        self._turns = np.array([j.type != "fixed" for j in joints], np.bool_) & ~self._slides
        self._reaches = np.array([reaches[j.child] for j in joints])
        # A pose does not tell which turn a source is on, unless its limits leave only one.
        self._mimics = [
            (rows[joint.name], rows[mimic.source], mimic)
            for joint in joints
            if (mimic := kinematics.mimics.get(joint.name))
            and mimic.source in rows
            and (self._slides[rows[mimic.source]] or _is_within_a_turn(joints[rows[mimic.source]]))
        ]

    def find(self, link_poses: Mapping[str, Floats], tolerance: float) -> list[Joint]:
        """Returns the joints that are so far off that a point may be `tolerance` metres off."""
        if not self._joints:
            return []
        unknown = IDENTITY * np.nan
        parents = np.array([link_poses.get(joint.parent, unknown) for joint in self._joints])
        children = np.array([link_poses.get(joint.child, unknown) for joint in self._joints])
        rest = parents @ self._origins
        back, axes = rest[:, :3, :3].transpose(0, 2, 1), self._axes
        rotations = back @ children[:, :3, :3]
        shifts = (back @ (children - rest)[:, :3, 3:])[:, :, 0]

        sines = (rotations[:, [2, 0, 1], [1, 2, 0]] - rotations[:, [1, 2, 0], [2, 0, 1]]) * axes
        angles = np.arctan2(sines.sum(axis=1), np.trace(rotations, axis1=1, axis2=2) - 1)
        values = np.where(self._slides, (shifts * axes).sum(axis=1), angles)
        for row, source, mimic in self._mimics:
            value = values[source] if self._slides[source] else self._within_limits(source, angles)
            values[row] = value * mimic.multiplier + mimic.offset

        slid = np.linalg.norm(shifts - axes * (values * self._slides)[:, None], axis=1)
        tilted = np.linalg.norm((rotations @ axes[:, :, None])[:, :, 0] - axes, axis=1)
        turned = np.abs(2 * np.sin((angles - values * self._turns) / 2))
        off = np.flatnonzero(slid + self._reaches * (tilted + turned) > tolerance)
        return [self._joints[row] for row in off]

    def _within_limits(self, row: int, angles: Floats) -> float:
        middle = sum(self._joints[row].limits or ()) / 2
        return float(middle + (angles[row] - middle + math.pi) % math.tau - math.pi)


def _axis(joint: Joint) -> Floats:
    return IDENTITY[2, :3] if joint.type == "fixed" else joint.axis


def _is_within_a_turn(joint: Joint) -> bool:
    return joint.limits is not None and joint.limits[1] - joint.limits[0] < math.tau


def _reaches(robot: Robot) -> dict[str, float]:
    """Returns, for each link, about how far from its origin it and the links below it extend."""
    reaches = dict.fromkeys(robot.description.links, _LEAST_REACH)
    for link, elements in robot.elements.items():
        for element in elements:
            corner = np.abs(element.mesh.bounds).max(axis=0)
            reach = np.linalg.norm(element.body_from_mesh[:3, 3]) + np.linalg.norm(corner)
            reaches[link] = max(reaches[link], float(reach))
    for joint in reversed(robot.description.joints):
        below = float(np.linalg.norm(joint.parent_from_joint[:3, 3])) + reaches[joint.child]
        reaches[joint.parent] = max(reaches[joint.parent], below)
    return reaches
