"""Hostile and hand-like commands through the guard, on servos in MuJoCo. A breach fails it.

The servos' stiffness, lag, delay, friction, backlash and encoders are drawn at random. Most sag,
and the payload changes. Each arm stands among 1 mm plates and wires, a corner and two clouds. The
commands, at 30 to 250 Hz, are a hand's reaches, noise, reversals, or full speed at whatever is
nearest. The guard is told the command that the servos hold at the start. Coal judges where the
links truly were. 400 runs make a million steps.
"""

import math
import sys
from collections import Counter

import numpy as np

from vertex_ray_collision import Guard
from vertex_ray_collision.geometry.poses import turn, twist_between

from .guard_cell import ARMS, MARGIN, Cell, among_thin_things, hostile, like_a_hand
from .guard_judge import Judge
from .reporting import publish
from .seeds import seed_parser, seeds

STEPS = 3200, 3200, 400, 3200  # of a run of each arm; the SO-101's meshes are large and slow
BREACHES = ("contacts", "joint limits broken")
CALLS = ("follow a hand", "follow, hostile", "follow a hand", "step, measured", "step, commanded")
OF_THE_HAND = ("twists", "twists", "poses of a hand", "poses, hostile", "poses, hostile")


def run(seed: int, steps: int, calls: tuple[str, ...] = CALLS) -> Counter[str]:
    """One arm in one cell. The seed also picks the call, the rate, the brakes and the servos."""
    random = np.random.default_rng(seed)
    cell, start = among_thin_things(list(ARMS)[seed % len(ARMS)], random)
    plant = cell.plant(start, random)
    call = calls[seed % len(calls)]
    acceleration, dt = random.choice([3.0, 5.0, 15.0]), 1 / random.choice([30, 50, 100, 250])
    guard = Guard(cell.scene, MARGIN, cell.fastest, acceleration, timeout=math.inf)
    guard.reset(commanded=start)
    q, velocity = start, np.zeros(len(start))
    lower, upper = np.minimum(guard.limits.lower, q), np.maximum(guard.limits.upper, q)
    leader, wishes = (
        like_a_hand(cell, q, random, dt),
        hostile(cell.scene.snapshot(), cell.fastest, random, dt),
    )

    hand = cell.arm.hand
    counts, path = Counter[str](steps=steps), [cell.whole(plant.q)]
    for _ in range(steps):
        measured = cell.whole(plant.measure())
        if call == "follow a hand":
            step = guard.follow(next(leader), measured, dt)
        elif call == "follow, hostile":
            target = np.clip(measured + 0.5 * next(wishes)(path[-1]), lower, upper)
            step = guard.follow(target, measured, dt)
        elif call == "poses of a hand":
            step = guard.follow_pose(hand, cell.robot.link_poses(next(leader))[hand], measured, dt)
        elif call == "poses, hostile":  # most of them are out of reach
            pose = cell.robot.link_poses(measured)[hand]
            shift = 0.5 * twist_of(cell, measured, next(wishes)(path[-1]))
            pose[:3, :3], pose[:3, 3] = (turn(shift[3:]) @ pose)[:3, :3], pose[:3, 3] + shift[:3]
            step = guard.follow_pose(hand, pose, measured, dt)
        elif call == "twists":
            twist = twist_of(cell, measured, next(wishes)(path[-1]))
            step = guard.follow_twist(hand, twist, measured, dt)
        else:
            given = measured if call == "step, measured" else q
            step = guard.step(given, velocity, next(wishes)(path[-1]), dt)
        excess = [np.abs((step.position - q) / dt - velocity) - acceleration * dt]
        excess += [np.abs(step.velocity) - cell.fastest]
        if not call.startswith("step"):  # `step` keeps the robot within them, not the command
            excess += [lower - step.position, step.position - upper]
        counts["joint limits broken"] += bool(np.max(excess) > 1e-6 and len(path) > 1)
        counts["held by a pair"] += bool(step.names)
        counts["faults"] += step.is_fault
        q, velocity = step.position, step.velocity
        if random.random() < dt / 2:
            plant.payload = cell.arm.servos.payload * random.random()
        plant.advance(q[: len(cell.joints)], dt)
        path.append(cell.whole(plant.q))
    counts["contacts"] = Judge(cell).contacts(np.array(path))
    return counts


def twist_of(cell: Cell, q: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Returns how the hand moves with these joint velocities."""
    here, there = (cell.robot.link_poses(q + time * velocity)[cell.arm.hand] for time in (0, 1e-6))
    return twist_between(here, there) / 1e-6


def tally(total: Counter[str], held: str) -> tuple[list[str], list[list[str]]]:
    """Returns the header and the one row of a table. `held` names the steps that were limited."""
    header = ["Steps", held.capitalize(), "With a fault", "Contacts", "Limits broken"]
    return header, [[f"{total[key]:,}" for key in ("steps", held, "faults", *BREACHES)]]


def main() -> None:
    parser = seed_parser(__doc__, runs=400)
    parser.add_argument("--hand", action="store_true", help="send twists and poses")
    options, total = parser.parse_args(), Counter[str]()
    calls = OF_THE_HAND if options.hand else CALLS
    for seed in seeds(options):
        counts = run(seed, STEPS[seed % len(ARMS)], calls)
        total += counts
        name, call = list(ARMS)[seed % len(ARMS)], calls[seed % len(calls)]
        print(f"seed {seed}, {name}, {call}: {dict(+counts)}", file=sys.stderr)
    publish("guard_hand" if options.hand else "guard_hostile", *tally(total, "held by a pair"))
    sys.exit(any(total[breach] for breach in BREACHES))


if __name__ == "__main__":
    main()
