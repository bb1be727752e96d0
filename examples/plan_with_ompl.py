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
        self._scene = scene

    def checkMotion(self, start: base.State, end: base.State) -> bool:
        return not self._scene.check_motion(joints(start), joints(end)).colliding


def joints(state: base.State) -> list[float]:
    return [state[i] for i in range(len(START))]


def plan(scene: Scene, seconds: float = 30.0) -> np.ndarray:
    """Waypoints from START to GOAL."""
    space, bounds = base.RealVectorStateSpace(len(START)), base.RealVectorBounds(len(START))
    for i, (low, high) in enumerate(scene.robot.joint_limits):
        bounds.setLow(i, low)
        bounds.setHigh(i, high)
    space.setBounds(bounds)

    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    setup.setStateValidityChecker(lambda state: not scene.is_colliding(joints(state)))
    information.setMotionValidator(ProvedMotions(information, scene))
    setup.setPlanner(geometric.RRTConnect(information))
    start, goal = space.allocState(), space.allocState()
    for i in range(len(START)):
        start[i], goal[i] = START[i], GOAL[i]
    setup.setStartAndGoalStates(start, goal)

    setup.solve(seconds)
    if not setup.haveExactSolutionPath():
        raise SystemExit("no path was found")
    path = setup.getSolutionPath()
    setup.getPathSimplifier().reduceVertices(path)
    return np.array([joints(state) for state in path.getStates()])


if __name__ == "__main__":
    util.setLogLevel(util.LOG_WARN)
    cell = make_scene()
    print("straight line:", cell.check_motion(START, GOAL))
    waypoints = plan(cell)
    print(f"planned, {len(waypoints)} waypoints:", cell.check_path(waypoints))
    np.savetxt("path.csv", waypoints, delimiter=",")
