"""Two arms at one table, each with a hostile commander of its own. A breach fails it.

They stand 0.6 to 1.1 m apart, on the servos of `guard_hostile`. Each commander drives its arm at
the other, reaches like a hand or falls silent. Coal judges. 100 runs make 200,000 steps.
"""

import math
import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np

from vertex_ray_collision import Guard, Robot, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from .guard_cell import MARGIN, Cell, hostile, like_a_hand, over_table
from .guard_hostile import BREACHES, tally
from .guard_judge import Shapes, contacts_between
from .reporting import publish
from .seeds import seed_parser, seeds

COUPLES = ("Panda", "Panda"), ("UR5", "UR5"), ("Panda", "UR5")
STEPS = 2000


class TwoArms:
    """The arms on their servos, facing each other so that their hands reach the other's base."""

    def __init__(self, names: tuple[str, str], random: np.random.Generator) -> None:
        self.cells = [over_table(name) for name in names]
        self.start = np.concatenate([cell.whole(np.array(cell.arm.ready)) for cell in self.cells])
        self.split = len(self.cells[0].fastest)
        self.columns = slice(0, self.split), slice(self.split, None)
        while True:
            turns = random.uniform(-0.7, 0.7, 2)
            apart = random.uniform(0.6, 1.1) * self.cells[0].arm.size
            self.bases = (
                from_rpy((0, 0, 0), (0, 0, turns[0])),
                from_rpy((apart, 0, 0), (0, 0, np.pi + turns[1])),
            )
            placed = [(cell.robot, base) for cell, base in zip(self.cells, self.bases, strict=True)]
            self.robot = Robot.join(dict(zip(("left", "right"), placed, strict=True)))
            self.scene = Scene(self.robot)
            near = self.scene.distances(self.start, 0.08)
            if not any(self.is_across(pair) for pair in near.names):
                break
        self.scene.add("table", *self.cells[0].obstacles["table"])
        self.fastest = np.concatenate([cell.fastest for cell in self.cells])
        self.plants = [cell.plant(self.start[own], random) for cell, own in self._each()]
        self.path = [self.q]

    @property
    def q(self) -> np.ndarray:
        """Where the links truly are."""
        return np.concatenate([c.whole(p.q) for c, p in zip(self.cells, self.plants, strict=True)])

    def measure(self) -> np.ndarray:
        pairs = zip(self.cells, self.plants, strict=True)
        return np.concatenate([cell.whole(plant.measure()) for cell, plant in pairs])

    def advance(self, command: np.ndarray, dt: float) -> None:
        for plant, (cell, own) in zip(self.plants, self._each(), strict=True):
            plant.advance(command[own][: len(cell.joints)], dt)
        self.path.append(self.q)

    def is_across(self, pair: tuple[str, str]) -> bool:
        return {self.robot.part_of(name) for name in pair} == {"left", "right"}

    def contacts(self) -> int:
        """By Coal, between the arms."""
        shapes = map(Shapes, self.cells, self.bases)
        return contacts_between(*shapes, np.array(self.path), self.split)

    def _each(self) -> Iterator[tuple[Cell, slice]]:
        return zip(self.cells, self.columns, strict=True)


def commander(
    arms: TwoArms, side: int, random: np.random.Generator, dt: float
) -> Iterator[np.ndarray]:
    """Yields one arm's target for each step. It has its own rate, and falls silent at times."""
    cell, own = arms.cells[side], arms.columns[side]
    repeats = int(random.integers(1, 5))
    fastest = np.zeros(len(arms.start))
    fastest[own] = cell.fastest
    bodies = [name for name in arms.scene.names if name.startswith(("left/", "right/")[side])]
    other = arms.scene.snapshot().focused(bodies, bodies)
    wishes = hostile(other, fastest, random, dt * repeats, at_links=True)
    leader = like_a_hand(cell, arms.start[own], random, dt * repeats)
    target = arms.start[own]
    while True:
        kind = random.choice(["hostile", "hand", "silent"], p=[0.65, 0.25, 0.1])
        for _ in range(round(random.uniform(0.5, 3) / dt / repeats)):
            if kind == "hostile":
                target = (arms.path[-1] + 0.5 * next(wishes)(arms.path[-1]))[own]
            elif kind == "hand":
                target = next(leader)
            yield from [np.clip(target, *cell.robot.joint_limits.T)] * repeats


def run(seed: int, steps: int) -> Counter[str]:
    """The seed also picks the arms, their places, the rate, the brakes and the servos."""
    random = np.random.default_rng(seed)
    arms = TwoArms(COUPLES[seed % len(COUPLES)], random)
    acceleration, dt = random.choice([3.0, 5.0, 15.0]), 1 / random.choice([30, 50, 100, 250])
    guard = Guard(arms.scene, MARGIN, arms.fastest, acceleration, timeout=math.inf)
    guard.reset(commanded=arms.start)
    commanders = [commander(arms, side, random, dt) for side in (0, 1)]
    counts, velocity = Counter[str](steps=steps), np.zeros(len(arms.start))
    for _ in range(steps):
        step = guard.follow(np.concatenate([next(it) for it in commanders]), arms.measure(), dt)
        excess = (
            np.abs(step.velocity - velocity) - acceleration * dt,
            np.abs(step.velocity) - arms.fastest,
        )
        counts["joint limits broken"] += bool(np.max(excess) > 1e-6)
        counts["held by the other arm"] += any(map(arms.is_across, step.names))
        counts["faults"] += step.is_fault
        velocity = step.velocity
        arms.advance(step.position, dt)
    counts["contacts"] = arms.contacts()
    return counts


def main() -> None:
    total = Counter[str]()
    for seed in seeds(seed_parser(__doc__, runs=100).parse_args()):
        counts = run(seed, STEPS)
        total += counts
        print(f"seed {seed}, {COUPLES[seed % len(COUPLES)]}: {dict(+counts)}", file=sys.stderr)
    publish("guard_two_arms", *tally(total, "held by the other arm"))
    sys.exit(any(total[breach] for breach in BREACHES))


if __name__ == "__main__":
    main()
