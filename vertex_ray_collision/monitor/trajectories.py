"""Answers what-if requests: a joint trajectory against the obstacles as they are now."""

from collections.abc import Mapping

import numpy as np

from .. import values
from ..errors import VertexRayError, listed
from ..robot.robot import Robot
from ..scene.body import Role
from ..scene.layout import Snapshot
from ..scene.snapshot import MOTION_MARGIN
from ..values import Floats
from ..wire import trajectory
from ..wire.diagnostics import Entry
from .status import LEVELS
from .verdict import CLEAR, COLLISION, UNKNOWN, Observation

MOST_WAITING = 8  # requests, with the one being answered
_TIMEOUT = 30.0  # seconds for one request
_NAME = "trajectory_check"


def refusal(reason: str) -> list[Entry]:
    """The answer `unknown`."""
    return [Entry(LEVELS[UNKNOWN], _NAME, UNKNOWN, {"reason": reason})]


def answer(message: bytes, seen: Observation, link_poses: Mapping[str, Floats]) -> list[Entry]:
    """Checks straight lines between the points. Raises VertexRayError if it cannot."""
    robot = _checked_robot(seen, link_poses)
    names, positions, times = trajectory.decode(message)
    if len(positions) == 0 or not names:
        raise VertexRayError("the trajectory has no points or no joint names")
    if len(set(names)) < len(names):
        raise VertexRayError("the trajectory names a joint twice")
    positions = values.floats(positions, "the positions", positions.shape)
    kinematics = robot.kinematics
    present = kinematics.joint_values(link_poses)
    path = kinematics.table(names, positions, kinematics.vector(present))
    if lost := [
        name for name in _joints_that_matter(seen, robot) if name not in (*names, *present)
    ]:
        raise VertexRayError(
            f"the trajectory leaves out {listed(lost)}, whose present positions are not known "
            "from TF; include them"
        )

    now = seen.snapshot
    motion = Snapshot(now.layout, now.poses, base=link_poses[robot.root]).check_path(
        path, MOTION_MARGIN, _TIMEOUT
    )
    if motion.names is None or motion.segment is None or motion.fraction is None:
        return [Entry(LEVELS[CLEAR], _NAME, CLEAR, {"points": len(path)})]
    time = np.interp(motion.segment + motion.fraction, np.arange(len(times)), times)
    found = {
        "segment": motion.segment,
        "fraction": f"{motion.fraction:.6f}",
        "time": f"{time:.6f}",
        "body_a": motion.names[0],
        "body_b": motion.names[1],
    }
    return [Entry(LEVELS[COLLISION], _NAME, COLLISION, found)]


def _checked_robot(seen: Observation, link_poses: Mapping[str, Floats]) -> Robot:
    """The robot's own links need no poses, since the trajectory gives them; all else does."""
    layout = seen.snapshot.layout
    held = set(layout.names[: seen.arrangement.held])
    for cause in seen.causes:
        if not cause.bodies or not held.issuperset(cause.bodies):
            raise VertexRayError(f"{cause.subject}: {cause.reason}")
    if (robot := layout.robot) is None:
        raise VertexRayError("trajectories need a URDF; set robot_description")
    if robot.root not in link_poses:
        raise VertexRayError(f"the root link '{robot.root}' has no fresh pose in the fixed frame")
    for body in layout.bodies:
        if body.role is not Role.OBSTACLE and body.holder not in robot.description.links:
            raise VertexRayError(
                f"no joint moves '{body.name}', whose frame is no link of the URDF; put it on one"
            )
    return robot


def _joints_that_matter(seen: Observation, robot: Robot) -> list[str]:
    """Those that move some body; a wheel without geometry needs no position."""
    holders = {body.holder for body in seen.snapshot.layout.bodies}
    return robot.kinematics.joints_moving(holders & robot.description.links.keys())
