"""The processor time of `Guard.follow`, in the open and while a pair holds the arm.

In the open, the arms sway where they start, with nothing near. Then hostile commands press them
on thin things, or on each other, as in guard_hostile and guard_two_arms. They move on servos in
MuJoCo, at 250 Hz.
"""

import argparse
import math
import time
from collections.abc import Callable

import numpy as np

from vertex_ray_collision import Guard, Robot, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from .guard_cell import MARGIN, Cell, among_thin_things, hostile
from .guard_two_arms import TwoArms, commander
from .reporting import publish

DT, ACCELERATION = 0.004, 5.0
OPEN_STEPS, STEPS = 300, 1000  # of a run


class Timed:
    """A guard, and the seconds of its steps with and without a pair that holds it."""

    def __init__(self, scene: Scene, fastest: np.ndarray, start: np.ndarray) -> None:
        self._guard = Guard(scene, MARGIN, fastest, ACCELERATION, timeout=math.inf)
        self._guard.reset(commanded=start)
        self.free: list[float] = []
        self.held: list[float] = []

    def follow(self, target: np.ndarray, measured: np.ndarray) -> np.ndarray:
        began = time.thread_time()
        step = self._guard.follow(target, measured, DT)
        (self.held if step.names else self.free).append(time.thread_time() - began)
        return step.position


def sway(start: np.ndarray, index: int) -> np.ndarray:
    return start + 0.03 * np.sin(5 * DT * index)


def one_arm(name: str, seed: int) -> tuple[list[float], list[float]]:
    """Returns the times in the open, and those in contact."""
    random = np.random.default_rng(seed)

    def run(cell: Cell, start: np.ndarray, steps: int, target: Callable[..., np.ndarray]) -> Timed:
        plant, guard = cell.plant(start, random), Timed(cell.scene, cell.fastest, start)
        for index in range(steps):
            measured = cell.whole(plant.measure())
            plant.advance(guard.follow(target(measured, index), measured)[: len(cell.joints)], DT)
        return guard

    cell, start = among_thin_things(name, random)
    wishes = hostile(cell.scene.snapshot(), cell.fastest, random, DT)
    ready, limits = cell.whole(np.array(cell.arm.ready)), cell.robot.joint_limits.T
    swaying = run(Cell(name, {}), ready, OPEN_STEPS, lambda _, index: sway(ready, index))
    pressing = run(cell, start, STEPS, lambda q, _: np.clip(q + 0.5 * next(wishes)(q), *limits))
    return swaying.free, pressing.held


def two_arms(name: str, seed: int) -> tuple[list[float], list[float]]:
    """Likewise. A step is that of both."""
    random = np.random.default_rng(seed)
    arms = TwoArms((name, name), random)
    placed = [(arms.cells[0].robot, from_rpy((x, 0, 0))) for x in (0, 3)]
    apart = Scene(Robot.join(dict(zip(("left", "right"), placed, strict=True))))
    swaying, guard = (Timed(it, arms.fastest, arms.start) for it in (apart, arms.scene))
    for index in range(OPEN_STEPS):
        arms.advance(swaying.follow(sway(arms.start, index), arms.measure()), DT)
    for _ in range(OPEN_STEPS // 3):
        arms.advance(arms.start, DT)
    commanders = [commander(arms, side, random, DT) for side in (0, 1)]
    for _ in range(STEPS):
        target = np.concatenate([next(it) for it in commanders])
        arms.advance(guard.follow(target, arms.measure()), DT)
    return swaying.free, guard.held


CASES = {
    "Panda": (one_arm, "Panda"),
    "UR5": (one_arm, "UR5"),
    "Two Pandas": (two_arms, "Panda"),
    "Two UR5s": (two_arms, "UR5"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help=f"of {STEPS} hostile steps each")
    runs, rows = parser.parse_args().runs, []
    for label, (run, name) in CASES.items():
        results = [run(name, seed) for seed in range(runs)]
        free, held = (1e6 * np.concatenate(times) for times in zip(*results, strict=True))
        usual, (middle, high) = np.median(free), np.percentile(held, [50, 99])
        rows.append([label, *(f"{it:,.0f}" for it in (usual, middle, high)), f"{high / usual:.0f}"])
    header = ["A step, µs", "In the open", "In contact", "Its 99th percentile", "Times the open"]
    publish("guard_steps", header, rows)


if __name__ == "__main__":
    main()
