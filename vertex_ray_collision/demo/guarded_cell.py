"""The world of the guard's demo: the arm, the shelf, an unmodelled box and a careless commander."""

import math

import numpy as np

from ..control.guard import Guard
from ..geometry import poses
from ..geometry.mesh import Mesh
from ..robot.robot import Robot
from ..scene.scene import Scene
from ..sensing.sensor import Sensor
from ..values import Floats
from .camera import DepthCamera
from .controller import SimulatedController
from .narrator import Narrator
from .scenes import DATA, PERIOD

START = np.array([0.0, 0.5, 1.2, 0.3])
BOX, BOX_POSE = Mesh.box((0.25, 0.25, 0.3)), poses.from_rpy((0.4, -0.45, 0.25), (0, 0, -0.5))
_SHELF_POSE = poses.from_rpy((0.22, 0.62, 0.0), (0.0, 0.0, 1.2))
_LAGS = np.array([0.13, 0.075, 0.08, 0.17])  # seconds, as an ALOHA has
_BENDS = np.array([0.012, 0.01, 0.004])  # radians by which each link, held level, bends a joint

# Until which share of the round the commander heads for which joint values.
_PLAN = (
    (0.35, (1.7, 0.75, 1.0, 0.0)),  # through the shelf
    (0.5, START),
    (0.85, (-1.3, 0.9, 1.2, 0.3)),  # through the box
    (1.0, START),
)


def careless_command(q: Floats, time: float) -> Floats:
    """Returns joint velocities that head straight for places behind the obstacles."""
    share = time / PERIOD % 1
    target = next(target for until, target in _PLAN if share < until)
    velocity: Floats = 3 * (np.array(target) - q)
    return velocity / max(float(np.abs(velocity).max()) / 1.2, 1)


def servos() -> SimulatedController:
    """Returns the arm's servos. Each has its own lag, and gives way under the links beyond it."""

    def sag(q: Floats) -> Floats:
        bends = _BENDS * np.sin(np.cumsum(q[1:]))
        return np.array([0, *np.cumsum(bends[::-1])[::-1]])

    return SimulatedController(START, delay=0.01, lag=_LAGS, sag=sag)


class GuardedCell:
    """All that is really there, which is more than the node is told."""

    def __init__(self) -> None:
        self.robot = Robot.load(DATA / "arm.urdf")
        self.camera = DepthCamera(np.array([1.25, 0.15, 1.25]), np.array([0.35, -0.25, 0.3]))
        self.things = {
            "shelf": (Mesh.load(DATA / "shelf.obj"), _SHELF_POSE),
            "box": (BOX, BOX_POSE),
        }
        self._scene = Scene(self.robot)
        for name, (mesh, pose) in self.things.items():
            self._scene.add(name, mesh, pose)

    def frames(self, q: Floats) -> dict[str, Floats]:
        """Returns the poses of the links and of the camera in the world."""
        return {**self.robot.link_poses(q), "camera": self.camera.pose}

    def depths(self, q: Floats) -> Floats:
        """Returns what the camera sees."""
        links = self.robot.link_poses(q)
        arm = [
            (element.mesh, links[link] @ element.body_from_mesh)
            for link, elements in self.robot.elements.items()
            for element in elements
        ]
        return self.camera.render([*arm, *self.things.values()])

    def clearance(self, q: Floats) -> float:
        """Returns the true distance from the arm to the nearest thing, up to 10 cm."""
        near = self._scene.snapshot().distances(q, 0.1, count=1, self_pairs=False)
        return float(near.distances[0]) if near else 0.1


def run_in_library(max_acceleration: float, duration: float) -> float:
    """Runs the demo without ROS, and returns the least true distance to anything, in metres."""
    cell, narrator, dt = GuardedCell(), Narrator(), 0.01
    scene = Scene(cell.robot)
    scene.add("shelf", *cell.things["shelf"])
    sensor = Sensor(scene, "camera")
    guard = Guard(scene, max_acceleration=max_acceleration, timeout=math.inf)  # time is simulated
    arm, velocity, nearest = servos(), np.zeros(len(START)), cell.clearance(START)
    for count in range(round(duration / dt)):
        q = arm.advance(count * dt)
        if count % 10 == 0:
            scene.set_joints(q)
            sensor.update(cell.camera.points(cell.depths(q)), cell.camera.pose, count * dt)
        step = guard.step(q, velocity, careless_command(q, count * dt), dt)
        arm.command(step.position, count * dt)
        velocity = step.velocity
        nearest = min(nearest, cell.clearance(q))
        if count % 20 == 0:
            narrator.tell_step(count * dt, step)
    return nearest
