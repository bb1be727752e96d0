"""Hostile commands through the guard on three arms, judged by Coal. It fails on any breach."""

import argparse
import math
import sys
from collections import Counter

import numpy as np

from vertex_ray_collision import Guard

from . import robots
from .guard_cell import LATENCY, MARGIN, LaggingRobot, hostile, make_cell
from .guard_judge import TOUCHING, Judge
from .reporting import table

STEPS = 2500  # of one run
BREACHES = ("contacts", "inside half the margin", "joint limits broken")
_LONGEST_GAP = 0.02  # radians, summed over the joints, between two places that are judged


def run(seed: int, steps: int = STEPS) -> Counter[str]:
    """One arm in one cell. The seed also picks the rate, the brakes and what is fed back."""
    random = np.random.default_rng(seed)
    cell = make_cell(robots.ARMS[seed % 3], random)
    robot = cell.scene.robot
    acceleration = random.choice([5.0, 15.0, 40.0])
    period, jitter = random.choice([0.004, 0.01]), random.choice([0, 0.5])
    feeds_measured = random.random() < 0.7
    guard = Guard(cell.scene, MARGIN, None, acceleration, LATENCY, timeout=math.inf)
    plant = LaggingRobot(cell.start, LATENCY)
    lower, upper = robot.joint_limits.T
    fastest = robot.velocity_limits

    counts, visited = Counter[str](), [cell.start]
    q, velocity = cell.start, np.zeros(len(cell.start))
    for _, want in zip(range(steps), hostile(cell, random), strict=False):
        dt = period * (1 + jitter * random.uniform(-1, 1))
        fed = (plant.q, plant.velocity) if feeds_measured else (q, velocity)
        step = guard.step(*fed, want(plant.q), dt)
        before, change = plant.q, np.abs(step.velocity - velocity)
        q, velocity = q + step.velocity * dt, step.velocity
        plant.advance(velocity, dt)
        excess = change - acceleration * dt, np.abs(velocity) - fastest, lower - q, q - upper
        counts["joint limits broken"] += bool(np.max(excess) > 1e-7)
        counts[step.state] += 1
        counts["held by a pair"] += bool(step.names)
        parts = math.ceil(np.abs(plant.q - before).sum() / _LONGEST_GAP)
        visited += [before + (plant.q - before) * (i + 1) / parts for i in range(parts)]

    judge, places = Judge(cell), np.array(visited)
    too_near = places[judge.within(places, MARGIN / 2 - 1e-6)]
    counts["inside half the margin"] = len(too_near)
    counts["contacts"] = int(judge.within(too_near, TOUCHING).sum())
    counts["steps"], counts["places judged"] = steps, len(places)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=402, help=f"of {STEPS} steps each")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    totals = {name: Counter[str]() for name in robots.ARMS}
    for seed in range(options.first_seed, options.first_seed + options.runs):
        counts = run(seed)
        totals[robots.ARMS[seed % 3]].update(counts)
        if any(counts[breach] for breach in BREACHES):
            print(f"seed {seed}: {dict(counts)}", flush=True)
    columns = ["steps", "held by a pair", "stopped", "places judged", *BREACHES]
    rows = [[name, *(f"{own[column]:,}" for column in columns)] for name, own in totals.items()]
    print(table(["Robot", *(column.capitalize() for column in columns)], rows))
    sys.exit(any(own[breach] for own in totals.values() for breach in BREACHES))


if __name__ == "__main__":
    main()
