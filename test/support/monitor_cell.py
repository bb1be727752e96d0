"""A small cell for the monitor: a ball `tool` of radius 0.1 on TF, and a wall at x = 1."""

import pytest

from tools.middleware import MIDDLEWARES
from tools.monitor_rig import MonitorRig
from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.markers import Action, Marker

from . import HERE, at, cube, joint, link, urdf

ANY_MIDDLEWARE = pytest.mark.parametrize("middleware", MIDDLEWARES, ids=str)

WALL = {"box": [0.1, 2.0, 2.0], "frame": "world", "xyz": [1.05, 0.0, 0.0]}
CELL = {"links": {"tool": {"sphere": 0.1}}, "obstacles": {"wall": WALL}}
OBSTACLES = "~/obstacles"
IN_WALL = at(1.0)
WIPE = Marker("", 0, "", action=Action.DELETEALL)
# The same tool as the arm of a URDF, on a rail named `base`.
ARM = urdf(link("base"), link("tool", cube(0.2)), joint("base", "tool", "prismatic", axis="1 0 0"))
CAMERA = urdf(link("camera", cube(0.01)))


def clear_cell(frames=None, middleware=None, **parameters):
    rig = MonitorRig(CELL | parameters, middleware=middleware)
    rig.sim_time = 100 * SECOND if parameters.get("use_sim_time") else None
    rig.frames = {"tool": ("world", HERE)} if frames is None else dict(frames)
    assert rig.states(0.1)[-1] == "clear"
    return rig


def crate(x=0.0, y=0.0, id=0, ns="crate", frame="world", **fields):
    return Marker(ns, id, frame, pose=(x, y, 0, 0, 0, 0, 1), **{"scale": (0.2,) * 3} | fields)


def reasons(verdict):
    return " | ".join(map(str, verdict.causes))


def why_unknown(verdict):
    assert verdict.state == "unknown"
    return reasons(verdict)
