"""The guard beside a speed scale in the style of MoveIt Servo, on the same commands.

The scale is ours, written after Servo's: it looks at the smallest distance at a fixed rate, falls
exponentially from 1 at a threshold to 0.001 at contact, and is 0 in contact. Servo itself was not
run. Both have the same joint limits and the same lagging robot, and Coal judges both.
"""

import argparse
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from vertex_ray_collision import Guard

from .guard_cell import LATENCY, MARGIN, Cell, LaggingRobot, make_cell
from .guard_judge import Judge
from .reporting import table

DT, STEPS, ACCELERATION = 0.01, 400, 15.0
Filter = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from joint values and wanted velocities


def guard(cell: Cell) -> Filter:
    own = Guard(cell.scene, MARGIN, None, ACCELERATION, LATENCY, timeout=math.inf)
    last = np.zeros(len(cell.start))

    def step(q: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        last[:] = own.step(q, last, wanted, DT).velocity
        return last.copy()

    return step


def speed_scale(cell: Cell, rate: float, to_scene: float, to_self: float) -> Filter:
    lower, upper = cell.scene.robot.joint_limits.T
    last, count, scale = np.zeros(len(cell.start)), 0, 1.0

    def step(q: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        nonlocal count, scale
        if count % round(1 / rate / DT) == 0:
            near = cell.scene.snapshot().distances(q, to_scene, depths=False)
            # The base stands 3 cm over the floor, which a user would exempt.
            moving = np.abs(near.gradients).any(axis=1) | (near.distances == 0)
            share = (near.distances / np.where(near.is_self, to_self, to_scene))[moving].min(
                initial=1
            )
            scale = 0.001 ** (1 - share) if share > 0 else 0.0
        count += 1
        ahead = 0.15  # seconds, for the joint limits
        wanted = np.clip(wanted * scale, (lower - q) / ahead, (upper - q) / ahead)
        last[:] = np.clip(wanted, last - ACCELERATION * DT, last + ACCELERATION * DT)
        return last.copy()

    return step


FILTERS: dict[str, Callable[[Cell], Filter]] = {
    "The guard": guard,
    "Scale, 10 Hz, from 2 cm": partial(speed_scale, rate=10, to_scene=0.02, to_self=0.01),
    "Scale, 100 Hz, from 10 cm": partial(speed_scale, rate=100, to_scene=0.1, to_self=0.01),
}


def run(cell: Cell, judge: Judge, step: Filter, commands: np.ndarray) -> tuple[bool, float]:
    """Returns whether it touched anything, and the share of the commanded motion made before."""
    robot, qs = LaggingRobot(cell.start, LATENCY), [cell.start]
    for wanted in commands:
        robot.advance(step(robot.q, wanted), DT)
        qs.append(robot.q)
    touching = judge.within(np.array(qs), 0)
    steps = int(touching.argmax()) if touching.any() else len(commands)
    made = (np.diff(qs, axis=0) * commands)[:steps].sum()
    return bool(touching.any()), float(made / (DT * (commands**2).sum()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=12)
    runs, shares = parser.parse_args().runs, (0.25, 1.0)
    results = np.zeros((runs, len(FILTERS), len(shares), 2))
    for seed in range(runs):
        random = np.random.default_rng(seed)
        cell = make_cell("Panda", random)
        judge, fastest = Judge(cell), cell.scene.robot.velocity_limits
        commands = np.repeat(random.uniform(-1, 1, (STEPS // 100, len(fastest))) * fastest, 100, 0)
        for row, make in enumerate(FILTERS.values()):
            for column, share in enumerate(shares):
                results[seed, row, column] = run(cell, judge, make(cell), commands * share)
    rows = [
        [name, *(f"{touched:.0f} of {runs}; {made / runs:.0%}" for touched, made in own)]
        for name, own in zip(FILTERS, results.sum(axis=0), strict=True)
    ]
    print(table(["Runs with contact; progress", "A quarter of full speed", "Full speed"], rows))


if __name__ == "__main__":
    main()
