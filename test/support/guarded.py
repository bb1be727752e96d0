"""A gantry with a cube over a table, for tests of the node's guard."""

import numpy as np

from tools.monitor_rig import root_frames
from vertex_ray_collision import Robot

from . import cube, link
from .cells import TILTING_GANTRY

URDF = TILTING_GANTRY.replace(link("tool"), link("tool", cube(0.04)))
JOINTS = ["to_z", "to_x", "to_y"]  # not in the robot's order, and without the tilt
START = np.array([0.3, 0.0, 0.0])
_ROBOT = Robot.load(URDF)


def parameters(**guard):
    """The cube touches the table where to_z is 0."""
    table = {"box": [4.0, 4.0, 0.001], "frame": "base", "xyz": [0.0, 0.0, -0.0205]}
    return {
        "robot_description": URDF,
        "obstacles": {"table": table},
        "guard": {"joints": JOINTS, "max_acceleration": 5.0, **guard},
    }


def frames(q, tilt=0.0):
    """As a rig sends them."""
    return root_frames(_ROBOT, {**dict(zip(JOINTS, q, strict=True)), "to_tool": tilt})


def start(rig, more=None, told=None, kind="", program=None, **guard):
    """Returns a GuardRig. With `controller`, the guard is not given the joints."""
    from tools.guard_rig import NODE, GuardRig

    given = parameters(**guard) | {"use_sim_time": rig.sim_time is not None} | (more or {})
    if "controller" in guard:
        del given["guard"]["joints"]
    return GuardRig(rig, given, START, frames, program or NODE, told, kind)
