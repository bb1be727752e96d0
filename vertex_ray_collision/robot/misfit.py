"""Finds the joint at which measured link poses do not fit the URDF, whatever its value."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from ..geometry.poses import IDENTITY
from ..values import Floats
from .description import Joint
from .reaches import reaches
from .robot import Robot

_MOST_TURNS = 1000  # each way, of a joint without limits
_PAST_LIMITS = 0.1  # radians, by which a joint may be measured beyond them


class JointMisfit:
    """Compares measured link poses with a robot's joints, apart from planar and floating ones."""

    def __init__(self, robot: Robot) -> None:
        description, reach_of = robot.description, reaches(robot)
        joints = [j for j in description.joints if j.type not in ("planar", "floating")]
        rows = {joint.name: row for row, joint in enumerate(joints)}
        self._joints = joints
        self._origins = np.array([j.parent_from_joint for j in joints]).reshape(-1, 4, 4)
        self._axes = np.array([_axis(j) for j in joints]).reshape(-1, 3)
        self._slides = np.array([j.type == "prismatic" for j in joints], np.bool_)
        self._turns = np.array([j.type != "fixed" for j in joints], np.bool_) & ~self._slides
        self._reaches = np.array([reach_of[j.child] for j in joints])
        self._mimics = {
            rows[name]: (rows[mimic.source], mimic)
            for name, mimic in robot.kinematics.mimics.items()
            if name in rows and mimic.source in rows
        }
        self._above: dict[str, list[int]] = {description.root: []}  # the rows, by link
        for joint in description.joints:
            own = [rows[joint.name]] if joint.name in rows else []
            self._above[joint.child] = self._above[joint.parent] + own

    def find(
        self, link_poses: Mapping[str, Floats], links: Collection[str], tolerance: float
    ) -> Joint | None:
        """Returns the joint most to blame if one of `links` may be over `tolerance` metres off."""
        errors = self._errors(link_poses) if self._joints else []
        if sum(errors) > tolerance:
            for above in (self._above[link] for link in sorted(links)):
                if sum(errors[row] for row in above) > tolerance:
                    return self._joints[max(above, key=errors.__getitem__)]
        return None

    def _errors(self, link_poses: Mapping[str, Floats]) -> list[float]:
        """Returns how far each joint's misfit may move a point; 0 where a pose is missing."""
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
        for row in self._mimics:
            values[row] = self._implied(row, values)

        slid = np.linalg.norm(shifts - axes * (values * self._slides)[:, None], axis=1)
        tilted = np.linalg.norm((rotations @ axes[:, :, None])[:, :, 0] - axes, axis=1)
        turned = _chord(angles - values * self._turns)
        errors: list[float] = np.nan_to_num(slid + self._reaches * (tilted + turned)).tolist()
        return errors

    def _implied(self, row: int, values: Floats) -> float:
        """Returns where a mimic's source puts it, on whichever of its turns fits best."""
        source, mimic = self._mimics[row]
        sources = values[source : source + 1]
        if self._turns[source] and math.isfinite(values[source]):
            sources = _turns_within_limits(self._joints[source], values[source])
        implied = sources * mimic.multiplier + mimic.offset
        offsets = implied - values[row]
        return float(implied[(_chord(offsets) if self._turns[row] else abs(offsets)).argmin()])


def _axis(joint: Joint) -> Floats:
    return IDENTITY[2, :3] if joint.type == "fixed" else joint.axis


def _chord(angles: Floats) -> Floats:
    """Returns how far turns by these angles move a point that is a metre from the axis."""
    return np.asarray(np.abs(2 * np.sin(angles / 2)), np.float64)


def _turns_within_limits(joint: Joint, angle: float) -> Floats:
    """Returns the values at which a joint has this angle; at least one, whatever its limits."""
    low, high = joint.limits or (-math.inf, math.inf)
    first = math.ceil(max((low - _PAST_LIMITS - angle) / math.tau, -_MOST_TURNS))
    last = math.floor(min((high + _PAST_LIMITS - angle) / math.tau, _MOST_TURNS))
    return angle + math.tau * np.arange(min(first, last), max(first, last) + 1, dtype=np.float64)
