"""An arm with a tool among thin things, hostile commanders for it, and a robot that lags."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from vertex_ray_collision import Cloud, Mesh, Robot, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots

MARGIN, LATENCY = 0.01, 0.02
FLANGES = {"Panda": "panda_hand", "UR5": "tool0", "xArm7": "link7"}
TOOL, TOOL_POSE = Mesh.box((0.01, 0.01, 0.15)), from_rpy((0, 0, 0.2))


@cache
def arm(name: str) -> Robot:
    """With its SRDF."""
    return robots.load_quietly(robots.URDFS[name], robots.srdf(name))


@dataclass
class Cell:
    name: str
    scene: Scene
    obstacles: dict[str, tuple[Mesh | Cloud, np.ndarray]]
    start: np.ndarray


def make_cell(name: str, random: np.random.Generator) -> Cell:
    """1 mm plates, some of which form a corner, 1 mm wires and two clouds, placed at random."""

    def somewhere(out: tuple[float, float] = (0.45, 0.7)) -> np.ndarray:
        angle, radius = random.uniform(-np.pi, np.pi), random.uniform(*out)
        place = radius * np.cos(angle), radius * np.sin(angle), random.uniform(0.15, 0.8)
        return from_rpy(place, random.uniform(-np.pi, np.pi, 3))

    robot = arm(name)
    while True:
        corner = somewhere((0.6, 0.75))
        sheet = random.uniform(-0.15, 0.15, (1000, 3)) * (1, 1, 0.02)
        obstacles: dict[str, tuple[Mesh | Cloud, np.ndarray]] = {
            "floor": (Mesh.box((2, 2, 0.001)), from_rpy((0, 0, -0.03))),
            "corner x": (Mesh.box((0.001, 0.4, 0.4)), corner @ from_rpy((-0.2, 0, 0))),
            "corner y": (Mesh.box((0.4, 0.001, 0.4)), corner @ from_rpy((0, -0.2, 0))),
            "corner z": (Mesh.box((0.4, 0.4, 0.001)), corner @ from_rpy((0, 0, -0.2))),
            **{f"plate {i}": (Mesh.box((0.3, 0.3, 0.001)), somewhere()) for i in range(2)},
            **{f"wire {i}": (Mesh.box((0.001, 0.001, 1.0)), somewhere()) for i in range(3)},
            "sheet": (Cloud(sheet, 0.002), somewhere()),
            "specks": (Cloud(random.uniform(-0.15, 0.15, (30, 3)), 0.001), somewhere()),
        }
        scene = Scene(robot)
        scene.add("tool", TOOL, TOOL_POSE, parent=FLANGES[name])
        for label, (shape, pose) in obstacles.items():
            scene.add(label, shape, pose)
        qs = robot.random_configurations(50, seed=int(random.integers(2**31)))
        qs = qs[~scene.check_configurations(qs, threads=1)]
        for q in qs[scene.clearances(qs, 2 * MARGIN, threads=1) > MARGIN]:
            return Cell(name, scene, obstacles, q)


def hostile(
    cell: Cell, random: np.random.Generator
) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    """Yields, for each step, a function from the joint values to the velocity that is wanted."""
    assert cell.scene.robot
    fastest = cell.scene.robot.velocity_limits

    def flat_out(direction: np.ndarray) -> np.ndarray:
        return direction / max(np.abs(direction / fastest).max(), 1e-9)

    def at_nearest(q: np.ndarray, count: int, self_pairs: bool) -> np.ndarray:
        near = snapshot.distances(q, 0.3, count=count + 2, self_pairs=self_pairs)
        moving = near.gradients[np.abs(near.gradients).max(axis=1, initial=0) > 0.01][:count]
        return flat_out(-moving.sum(axis=0)) if len(moving) else noise()

    def noise() -> np.ndarray:
        return fastest * random.uniform(-1.5, 1.5, len(fastest))

    snapshot = cell.scene.snapshot()
    while True:
        kind, held = random.integers(6), noise()
        period = int(random.integers(1, 30))
        for step in range(random.integers(20, 200)):

            def want(
                q: np.ndarray, kind: int = kind, step: int = step, period: int = period
            ) -> np.ndarray:
                nonlocal held
                if kind == 1:  # new noise in every step
                    held = noise()
                elif kind == 2 and step % period == 0:  # reversing
                    held = -held
                elif kind >= 3 and step % 5 == 0:  # at an obstacle, at itself too, or into a corner
                    held = at_nearest(q, 3 if kind == 5 else 1, self_pairs=kind == 4)
                return held

            yield want


class LaggingRobot:
    """Does exactly what it was commanded, `latency` seconds later."""

    def __init__(self, q: np.ndarray, latency: float) -> None:
        self.q, self.velocity = q.copy(), np.zeros(len(q))
        self._queue = deque([(self.velocity, latency)])

    def advance(self, velocity: np.ndarray, dt: float) -> None:
        """Takes a command that lasts for `dt`, and lets that time pass."""
        self._queue.append((velocity, dt))
        while dt > 1e-12:
            self.velocity, duration = self._queue.popleft()
            used = min(dt, duration)
            self.q = self.q + self.velocity * used
            dt -= used
            if duration - used > 1e-12:
                self._queue.appendleft((self.velocity, duration - used))
