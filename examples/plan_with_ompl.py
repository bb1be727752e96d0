"""Plans for the Panda from below a shelf to above it, with every motion proved clear.

Needs `pip install ompl example-robot-data`.
"""

import sysconfig
from pathlib import Path

import numpy as np
from ompl import base, geometric, util

from vertex_ray_collision import Mesh, Robot, Scene

SHARE = Path(sysconfig.get_path("purelib"), "cmeel.prefix", "share")
PANDA = "package://example-robot-data/robots/panda_description"
START = np.array([0.0, 0.4, 0.0, -2.2, 0.0, 3.5, 0.8, 0.02])
GOAL = np.array([0.0, -0.1, 0.0, -1.4, 0.0, 2.8, 0.8, 0.02])


def make_scene() -> Scene:
    robot = Robot.load(f"{PANDA}/urdf/panda.urdf", f"{PANDA}/srdf/panda.srdf", [SHARE])
    scene = Scene(robot)
    for name, size, position in (
        ("table", (2.0, 2.0, 0.05), (0.0, 0.0, -0.03)),
        ("shelf", (0.4, 0.8, 0.005), (0.7, 0.0, 0.55)),
    ):
        pose = np.eye(4)
        pose[:3, 3] = position
        scene.add(name, Mesh.box(size), pose)
    return scene


class ProvedMotions(base.MotionValidator):
    """In place of OMPL's own validator, which samples and can step over the thin shelf."""

    def __init__(self, information: base.SpaceInformation, scene: Scene) -> None:
        super().__init__(information)
        self._scene, self._count = scene, len(scene.joints)

    def checkMotion(self, start: base.State, end: base.State) -> bool:
        ends = (joints(state, self._count) for state in (start, end))
        return not self._scene.check_motion(*ends).colliding


def joints(state: base.State, count: int) -> list[float]:
    return [state[i] for i in range(count)]


def plan(scene: Scene, first: np.ndarray, last: np.ndarray, seconds: float = 30.0) -> np.ndarray:
    """Waypoints from the joint values `first` to `last`."""
    count = len(first)
    space, bounds = base.RealVectorStateSpace(count), base.RealVectorBounds(count)
    limits = np.nan_to_num(scene.robot.joint_limits, posinf=2 * np.pi, neginf=-2 * np.pi)
    for i, (low, high) in enumerate(limits):
        bounds.setLow(i, low)
        bounds.setHigh(i, high)
    space.setBounds(bounds)

    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    setup.setStateValidityChecker(lambda state: not scene.is_colliding(joints(state, count)))
    information.setMotionValidator(ProvedMotions(information, scene))
    setup.setPlanner(geometric.RRTConnect(information))
    start, goal = space.allocState(), space.allocState()
    for i in range(count):
        start[i], goal[i] = first[i], last[i]
    setup.setStartAndGoalStates(start, goal)

    setup.solve(seconds)
    if not setup.haveExactSolutionPath():
        raise SystemExit("no path was found")
    path = setup.getSolutionPath()
    setup.getPathSimplifier().reduceVertices(path)
    return np.array([joints(state, count) for state in path.getStates()])


if __name__ == "__main__":
    util.setLogLevel(util.LOG_WARN)
    cell = make_scene()
    print("straight line:", cell.check_motion(START, GOAL))
    waypoints = plan(cell, START, GOAL)
    print(f"planned, {len(waypoints)} waypoints:", cell.check_path(waypoints))
    np.savetxt("path.csv", waypoints, delimiter=",")
