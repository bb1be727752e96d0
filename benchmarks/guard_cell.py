"""An arm among thin things, and commanders for it that are hostile or move like a hand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vertex_ray_collision import Cloud, Mesh, Robot, Scene
from vertex_ray_collision.geometry.poses import from_rpy
from vertex_ray_collision.scene.snapshot import Snapshot

from . import robots
from .guard_servos import ServoArm, Servos

MARGIN = 0.01


class Arm(NamedTuple):
    """A robot whose first joints have servos, one for each stiffness."""

    urdf: Path
    hand: str
    size: float  # its reach, as a share of a Panda's
    ready: tuple[float, ...]  # with the hand down, over a table
    servos: Servos


ARMS = {
    "Panda": Arm(
        robots.URDFS["Panda"],
        "panda_hand",
        1.0,
        (0, 0.1, 0, -2.2, 0, 2.3, 0.785),
        Servos([4500, 4500, 3500, 3500, 2000, 2000, 2000], [0.1] * 7, 0.1, 0.5, 1e-5, 14, 3.0),
    ),
    "UR5": Arm(
        robots.URDFS["UR5"],
        "tool0",
        1.0,
        (0, -1.2, 1.9, -2.27, -1.57, 0),
        Servos([2000, 2000, 2000, 500, 500, 500], [0.05] * 6, 0.1, 0.5, 1e-5, 17, 2.0),
    ),
    "SO-101": Arm(
        robots.FOLDER / "so_arm_description/urdf/so101.urdf",
        "gripper_link",
        0.45,
        (0, 0, 0, 1.2, 0, 0.5),
        Servos([17.8] * 6, [0.035] * 6, 0.028, 0.052, 0.0087, 12, 0.05),
    ),
    "Two arms": Arm(
        Path(__file__).with_name("two_arms.urdf"),
        "left_hand",
        0.8,
        (0, -0.2, 0.4, 0, 1.2, 0) * 2,
        Servos(
            [43, 200, 150, 40, 37, 10] * 2,
            [0.134, 0.075, 0.081, 0.081, 0.087, 0.17] * 2,
            *(0.02, 0.05, 0.002, 12, 0.2),
        ),
    ),
}


@cache
def robot_of(name: str) -> Robot:
    """With its SRDF, if it has one."""
    return robots.load_quietly(ARMS[name].urdf, robots.srdf(name) if name in robots.ARMS else None)


@dataclass
class Cell:
    name: str
    obstacles: dict[str, tuple[Mesh | Cloud, np.ndarray]]

    def __post_init__(self) -> None:
        self.arm, self.robot = ARMS[self.name], robot_of(self.name)
        self.joints = self.robot.joint_names[: len(self.arm.ready)]
        self.scene = Scene(self.robot)
        for label, (shape, pose) in self.obstacles.items():
            self.scene.add(label, shape, pose)
        # The Panda's fingers have no servo, and stay shut.
        self.fastest = self.whole(np.minimum(self.robot.velocity_limits, 3.2)[: len(self.joints)])

    def whole(self, q: np.ndarray) -> np.ndarray:
        """Returns values for all joints, from those of the joints with servos."""
        return np.concatenate([q, np.zeros(len(self.robot.joint_names) - len(q))])

    def plant(
        self, start: np.ndarray, random: np.random.Generator, sags: bool | None = None
    ) -> ServoArm:
        """Returns the arm in physics, at rest under the command `start`."""
        arm, start = self.arm, start[: len(self.joints)]
        return ServoArm(str(arm.urdf), self.joints, arm.hand, arm.servos, start, random, sags)


def over_table(name: str) -> Cell:
    """The table's top is 2 mm under the base."""
    return Cell(name, {"table": (Mesh.box((3, 3, 0.1)), from_rpy((0, 0, -0.055)))})


def among_thin_things(name: str, random: np.random.Generator) -> tuple[Cell, np.ndarray]:
    """Returns a cell and a start. It has 1 mm plates and wires, a corner and two clouds."""
    size = ARMS[name].size

    def somewhere(out: tuple[float, float] = (0.45, 0.7)) -> np.ndarray:
        angle, radius = random.uniform(-np.pi, np.pi), random.uniform(*out)
        place = radius * np.cos(angle), radius * np.sin(angle), random.uniform(0.15, 0.8)
        return from_rpy(np.array(place) * size, random.uniform(-np.pi, np.pi, 3))

    def box(*sides: float) -> Mesh:
        return Mesh.box(np.maximum(np.array(sides) * size, 0.001))

    while True:
        corner = somewhere((0.6, 0.75))
        walls = [(box(*0.4 * (1 - out)), corner @ from_rpy(-0.2 * size * out)) for out in np.eye(3)]
        points = random.uniform(-0.15, 0.15, (1030, 3)) * size
        obstacles: dict[str, tuple[Mesh | Cloud, np.ndarray]] = {
            "floor": (box(3, 3, 0), from_rpy((0, 0, -0.03))),
            **{f"corner {i}": wall for i, wall in enumerate(walls)},
            **{f"plate {i}": (box(0.3, 0.3, 0), somewhere()) for i in range(2)},
            **{f"wire {i}": (box(0, 0, 1), somewhere()) for i in range(3)},
            "sheet": (Cloud(points[30:] * (1, 1, 0.02), 0.002), somewhere()),
            "specks": (Cloud(points[:30], 0.001), somewhere()),
        }
        cell = Cell(name, obstacles)
        qs = cell.robot.random_configurations(50, seed=int(random.integers(2**31)))
        qs *= cell.fastest > 0
        for q in qs[~cell.scene.check_configurations(qs, threads=1)]:
            near = cell.scene.distances(q, 0.04)  # it sags before the guard has a say
            if np.abs(near.gradients @ np.diag(cell.fastest > 0)).max(initial=0) < 0.02:
                return cell, q


Wish = Callable[[np.ndarray], np.ndarray]  # from the joint values to the velocity that is wanted


def hostile(
    snapshot: Snapshot,
    fastest: np.ndarray,
    random: np.random.Generator,
    dt: float,
    at_links: bool = False,
) -> Iterator[Wish]:
    """Yields a wish for each step: noise, reversals, and full speed at whatever is nearest.

    With `at_links`, that is always a link, however far off.
    """

    def at_nearest(q: np.ndarray, count: int, self_pairs: bool) -> np.ndarray:
        far, which = (
            (2.0, {"obstacle_pairs": False}) if at_links else (0.3, {"self_pairs": self_pairs})
        )
        near = snapshot.distances(q, far, count=count + 2, depths=False, **which)
        gradients = near.gradients * (fastest > 0)
        away = gradients[np.abs(gradients).max(axis=1, initial=0) > 0.01][:count].sum(axis=0)
        return -away / np.abs(away / np.maximum(fastest, 1e-9)).max() if away.any() else noise()

    def noise() -> np.ndarray:
        return fastest * random.uniform(-1.5, 1.5, len(fastest))

    while True:
        kind, held = random.integers(6), noise()
        period = int(random.integers(1, 30))
        for step in range(round(random.uniform(0.2, 2) / dt)):

            def wish(
                q: np.ndarray, kind: int = kind, step: int = step, period: int = period
            ) -> np.ndarray:
                nonlocal held
                if kind == 1:  # new noise in every step
                    held = noise()
                elif kind == 2 and step % period == 0:  # reversing
                    held = -held
                elif kind >= 3 and step % 10 == 0:  # at an obstacle, at itself too, or at a corner
                    held = at_nearest(q, 3 if kind == 5 else 1, self_pairs=kind == 4)
                return held

            yield wish


def like_a_hand(
    cell: Cell, start: np.ndarray, random: np.random.Generator, dt: float
) -> Iterator[np.ndarray]:
    """Yields a leader arm's joint values: reaches of least jerk with a tremor, blind to all."""
    lower, upper = cell.robot.joint_limits.T
    moves = cell.fastest > 0
    while True:
        end = np.clip(start + random.normal(0, 0.6, len(start)) * moves, lower, upper)
        seconds = np.abs(end - start).max() * random.uniform(1, 2.5) + 0.3
        for time in np.arange(dt, seconds + random.uniform(0, 0.5), dt):
            share = min(time / seconds, 1)
            tremor = 3e-4 * np.sin(60 * time + start) * moves
            yield start + (end - start) * share**3 * (10 - 15 * share + 6 * share**2) + tremor
        start = end
