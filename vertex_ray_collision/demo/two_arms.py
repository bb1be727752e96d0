"""The world of the demo with two arms: careless commanders that know nothing of each other."""

import math

import numpy as np

from ..control.guard import Guard
from ..geometry import poses
from ..geometry.mesh import Mesh
from ..robot.robot import Robot
from ..scene.scene import Scene
from ..values import Floats
from .guarded_cell import START, servos
from .narrator import Narrator
from .scenes import DATA, PERIOD

BASES = {
    "left": poses.from_rpy((0, -0.7, 0), (0, 0, math.pi / 2)),
    "right": poses.from_rpy((0, 0.7, 0), (0, 0, -math.pi / 2)),
}
_BALL_RADIUS = 0.09
_MIDDLE = (0.0, 1.1, 0.45, 0.0)  # where both hands cannot be
_ASIDE = (-1.6, 0.8, 1.0, 0.0)  # where the ball comes to

# Where each commander is at which share of the round. It goes straight from one to the next.
_PLANS = {
    "left": {0.0: START, 0.15: _MIDDLE, 0.3: _MIDDLE, 0.45: START, 0.65: _ASIDE, 0.88: _ASIDE},
    "right": {0.05: START, 0.2: _MIDDLE, 0.38: _MIDDLE, 0.5: START, 0.8: (-1.4, 0.2, 1.4, 0.6)},
}


def careless_target(name: str, time: float) -> Floats:
    """Returns the joint values that an arm's commander wants."""
    shares, places = list(_PLANS[name]), np.array(list(_PLANS[name].values()))
    return np.array([np.interp(time / PERIOD, shares, joint, period=1) for joint in places.T])


def ball_pose(time: float) -> Floats:
    """Returns the ball's pose. It swings into the left arm's way, just ahead of that arm."""
    away = (1 - math.cos(math.tau * (time / PERIOD - 0.66))) / 2
    return poses.from_rpy((0.68 + away**2, -0.55, 0.42))


class TwoArmCell:
    """The true arms and ball, against which the demo measures the guard."""

    def __init__(self) -> None:
        self.arm = Robot.load(DATA / "arm.urdf")
        self.robot = Robot.join({name: (self.arm, pose) for name, pose in BASES.items()})
        self.scene = Scene(self.robot, self_collision=False)
        self.scene.add("ball", Mesh.sphere(_BALL_RADIUS), ball_pose(0))

    def frames(self, q: Floats, time: float) -> dict[str, Floats]:
        """Returns the poses of the links and of the ball in the world."""
        links = self.robot.link_poses(q)
        return {**{link: links[link] for link in self.robot.elements}, "ball": ball_pose(time)}

    def clearance(self, q: Floats, time: float) -> float:
        """Returns the true distance from an arm to the other or the ball, up to 10 cm."""
        self.scene.set_pose("ball", ball_pose(time))
        return float(self.scene.clearances(q, 0.1, threads=1)[0])


def run_in_library(max_acceleration: float, duration: float) -> float:
    """Runs the demo without ROS, and returns the least true distance, in metres."""
    cell, narrator, dt, nearest = TwoArmCell(), Narrator(), 0.02, math.inf
    scene = cell.scene.copy()
    scene.configure(self_collision=True)
    guard = Guard(scene, max_acceleration=max_acceleration, timeout=math.inf)  # time is simulated
    arms = [servos() for _ in BASES]
    for count, time in enumerate(np.arange(0, duration, dt).tolist()):
        q = np.concatenate([arm.advance(time) for arm in arms])
        scene.set_pose("ball", ball_pose(time))
        step = guard.follow(np.concatenate([careless_target(it, time) for it in BASES]), q, dt)
        for arm, position in zip(arms, np.split(step.position, len(arms)), strict=True):
            arm.command(position, time)
        nearest = min(nearest, cell.clearance(q, time))
        if count % 10 == 0:
            narrator.tell_step(time, step)
    return nearest
