"""An arm of two joints over a table, which it dips into if one is ahead of the other."""

import numpy as np

from vertex_ray_collision import Mesh, Robot, Scene

from . import at, cube, joint, link, urdf
from .driving import unhurried_guard

DT = 0.01
ARM = urdf(
    *(link("base"), link("upper"), link("fore", (cube(0.04), "0.5 0 0"))),
    joint("base", "upper", xyz="0 0 0.4", axis="0 1 0"),
    joint("upper", "fore", xyz="0.4 0 0", axis="0 1 0"),
).replace('velocity="1"', 'velocity="2"')


def guard_over_table(**options):
    scene = Scene(Robot.load(ARM))
    scene.add("table", Mesh.box((3, 3, 0.1)), at(z=-0.05))
    return unhurried_guard(scene, latency=None, **options)


def height(q):
    """Of the cube's lowest edge."""
    pitch = q[0] + q[1]
    half = 0.02 * (abs(np.sin(pitch)) + abs(np.cos(pitch)))
    return 0.4 - 0.4 * np.sin(q[0]) - 0.5 * np.sin(pitch) - half
