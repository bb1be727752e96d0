"""A plate above a sensor, and what a sensor holds."""

import numpy as np

from vertex_ray_collision import Cloud, Robot, Scene, Sensor, check_pair

from . import HERE, joint, link, urdf

# A plate of 20 cm that slides along x, 1 m above a sensor at the origin.
PLATE = urdf(
    link("rail"),
    link("plate", ('<box size="0.2 0.2 0.02"/>', "0 0 1")),
    joint("rail", "plate", "prismatic", axis="1 0 0"),
)
ELSEWHERE = [[3.0, 0.0, 0.0]]  # a return that says nothing about the rest


def covered(sensor, points):
    """Which of the points lie within what is checked."""
    found = np.zeros(len(points), bool)
    found[check_pair(sensor.cloud, HERE, Cloud(points), HERE).hits.faces] = True
    return found


def has(sensor, point):
    return covered(sensor, [point])[0]


def plate_scene(**options):
    scene = Scene(Robot.load(PLATE))
    scene.set_joints([1.0])
    return scene, Sensor(scene, "camera", **options)
