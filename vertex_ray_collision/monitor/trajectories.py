"""Answers what-if requests: a joint trajectory against the obstacles as they are now."""

import numpy as np

from .. import values
from ..errors import VertexRayError
from ..scene.snapshot import MOTION_MARGIN
from ..wire import trajectory
from ..wire.diagnostics import Entry
from .present import Present
from .status import LEVELS
from .verdict import CLEAR, COLLISION, UNKNOWN

_TIMEOUT = 30.0  # seconds for one request
_NAME = "trajectory_check"


def unknown(reason: str) -> list[Entry]:
    """Return the answer `unknown`."""
    return [Entry(LEVELS[UNKNOWN], _NAME, UNKNOWN, {"reason": reason})]


def answer(message: bytes, present: Present) -> list[Entry]:
    """Check the straight lines between the points. Raises VertexRayError if it cannot."""
    snapshot = present.snapshot()
    names, positions, times = trajectory.decode(message)
    if len(positions) == 0 or not names:
        raise VertexRayError("the trajectory has no points or no joint names")
    if len(set(names)) < len(names):
        raise VertexRayError("the trajectory names a joint twice")
    positions = values.floats(positions, "the positions", positions.shape)
    kinematics = present.robot.kinematics
    path = kinematics.table(names, positions, present.joint_values(given=names))

    motion = snapshot.check_path(path, MOTION_MARGIN, _TIMEOUT)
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
