"""Bends a path that runs through a post until the Panda keeps 5 cm off, and proves that it does.

Needs `pip install scipy example-robot-data`.
"""

import sysconfig
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from vertex_ray_collision import Mesh, Robot, Scene

SHARE = Path(sysconfig.get_path("purelib"), "cmeel.prefix", "share")
PANDA = "package://example-robot-data/robots/panda_description"
START = np.array([-0.9, 0.3, 0.0, -1.9, 0.0, 2.2, 0.8, 0.02])
GOAL = np.array([0.9, 0.3, 0.0, -1.9, 0.0, 2.2, 0.8, 0.02])
KEEP_OFF = 0.05  # metres
AIM = KEEP_OFF + 0.01  # for the waypoints, since the way between two may come a little closer
WAYPOINTS = 30


def make_scene() -> Scene:
    """Obstacles are padded by KEEP_OFF, so a path that is proved clear keeps that far off."""
    robot = Robot.load(f"{PANDA}/urdf/panda.urdf", f"{PANDA}/srdf/panda.srdf", [SHARE])
    scene = Scene(robot, padding=KEEP_OFF, self_padding=0.0)
    pose = np.eye(4)
    pose[:3, 3] = 0.6, 0.0, 0.1
    scene.add("post", Mesh.cylinder(0.06, 0.4), pose)
    return scene


def with_ends(inner: np.ndarray) -> np.ndarray:
    return np.vstack([START, inner.reshape(-1, len(START)), GOAL])


def cost(inner: np.ndarray, scene: Scene, weight: float) -> tuple[float, np.ndarray]:
    """The squared steps plus the squared shortfalls in distance, and the gradient of that sum."""
    path = with_ends(inner)
    steps = np.diff(path, axis=0)
    total, gradient = np.sum(steps**2), 2 * (steps[:-1] - steps[1:])
    for row, q in enumerate(path[1:-1]):
        near = scene.distances(q, limit=AIM)
        shortfalls = np.maximum(near.paddings + AIM - KEEP_OFF - near.distances, 0)
        total += weight * shortfalls @ shortfalls
        gradient[row] -= 2 * weight * shortfalls @ near.gradients
    return total, gradient.ravel()


def refine(scene: Scene) -> np.ndarray:
    """Starts from the straight line, and weighs the distances more until the path is clear."""
    inner = np.linspace(START, GOAL, WAYPOINTS)[1:-1].ravel()
    bounds = np.tile(scene.robot.joint_limits, (WAYPOINTS - 2, 1))
    for weight in (1, 10, 100, 1000):
        inner = minimize(cost, inner, (scene, weight), "L-BFGS-B", jac=True, bounds=bounds).x
        if not scene.check_path(with_ends(inner)):
            return with_ends(inner)
    raise SystemExit("the path is stuck in a local minimum; start from a planned one")


if __name__ == "__main__":
    cell = make_scene()
    deepest = cell.clearances(np.linspace(START, GOAL, WAYPOINTS)).min()
    print(f"straight line: {-deepest * 100:.1f} cm deep in the post")
    waypoints = refine(cell)
    print(f"refined, and proved {KEEP_OFF * 100:g} cm off:", cell.check_path(waypoints))
    np.savetxt("path.csv", waypoints, delimiter=",")
