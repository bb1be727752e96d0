"""Trajectories through the guard, on servos in MuJoCo, among obstacles that appear and go.

They are lines, cubics and quintics, and a quarter of them are too fast for the joints. Balls, wires
and plates are put on their paths beyond the braking distance, and taken away again. Coal judges
contacts, and SciPy's spline is the path. A breach fails it.
"""

import math
import sys
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BPoly, CubicSpline

from vertex_ray_collision import Guard, Mesh
from vertex_ray_collision.geometry.poses import from_rpy

from .guard_cell import MARGIN, Cell, over_table
from .guard_judge import Judge
from .reporting import publish
from .seeds import seed_parser, seeds

ORDER = ["Panda", "UR5", "Two arms"] * 3 + ["SO-101"]  # the SO-101's meshes are large and slow
_ROOM = 0.06  # metres, for a Panda, between a path or a moving arm and what is not in its way
_SETTLING, _LONGEST = 1.0, 40.0  # seconds


class Outcome(NamedTuple):
    """Of one trajectory.

    Attributes:
        off_path: The metres by which a command has put a link furthest from the path.
        late: The seconds by which it has ended late, if its timing was feasible and unhindered.
    """

    steps: int
    obstacles: int
    waits: int
    contacts: int
    limits_broken: int
    is_finished: bool
    off_path: float
    late: float | None


class Plan:
    """Lines, cubics or quintics, clear of the table. SciPy gives what a controller would run.

    Attributes:
        is_feasible: Whether the joints' limits allow its timing. Lines start with a jump.
    """

    def __init__(self, cell: Cell, acceleration: float, random: np.random.Generator) -> None:
        order, start = random.integers(3), cell.whole(np.array(cell.arm.ready, float))
        (lower, upper), legs = cell.robot.joint_limits.T, random.integers(1, 5)
        while True:
            steps = random.normal(0, 0.4, (legs, len(start))) * (cell.fastest > 0)
            points = np.array([start, *(start + steps)])
            smooth = CubicSpline(np.arange(len(points)), points, bc_type="clamped")
            fine = np.linspace(0, len(steps), 200)
            by_speed = np.abs(smooth(fine, 1)) / np.maximum(cell.fastest, 1e-9)
            least = max(by_speed.max(), (np.abs(smooth(fine, 2)).max() / acceleration) ** 0.5)
            stretch = random.choice([0.6, 1.01, 1.5, 2.5])
            knots = np.linspace(0, len(steps), len(steps) * random.choice([1, 10]) + 1)
            self.times, self.is_feasible = knots * least * stretch, order > 0 and stretch > 1
            self.rows = [smooth(knots, n) / (least * stretch) ** n for n in range(order + 1)]
            self.curve = BPoly.from_derivatives(self.times, np.stack(self.rows, axis=1))
            places = self.curve(np.linspace(0, self.times[-1], 100))
            is_inside = ((places >= lower) & (places <= upper)).all()
            if is_inside and not any(_is_near(cell, q) for q in places[::3]):
                return

    def off_path(self, cell: Cell, commands: np.ndarray) -> float:
        """Returns how far any link's origin is from where the path's nearest place has it."""
        places = self.curve(np.union1d(np.linspace(0, self.times[-1], 3000), self.times))
        ways = np.diff(places, axis=0)
        lengths, worst = np.maximum((ways * ways).sum(axis=1), 1e-30), 0.0
        for q in np.unique(commands, axis=0):
            shares = np.clip(((q - places[:-1]) * ways).sum(axis=1) / lengths, 0, 1)
            near = places[:-1] + ways * shares[:, None]
            nearest = near[((near - q) ** 2).sum(axis=1).argmin()]
            links = cell.robot.kinematics.link_poses
            worst = max(worst, np.linalg.norm((links(q) - links(nearest))[:, :3, 3], axis=1).max())
        return worst


def _is_near(cell: Cell, q: np.ndarray) -> bool:
    """Pairs that no joint moves do not count."""
    near = cell.scene.distances(q, _ROOM * cell.arm.size)
    can_close = np.abs(near.gradients @ np.diag(cell.fastest > 0)).max(axis=1, initial=0) > 0.04
    return bool((can_close & (~near.is_self | (near.distances < 0.025 * cell.arm.size))).any())


def _obstacle_ahead(
    cell: Cell, plan: Plan, progress: float, soon: list[np.ndarray], random: np.random.Generator
) -> Cell | None:
    """Returns a cell with a ball, a wire or a plate on the path, clear of where the arm is soon."""
    q = plan.curve(random.uniform(progress, 1) * plan.times[-1])
    size = cell.arm.size
    place = cell.robot.link_poses(q)[cell.arm.hand][:3, 3] + random.normal(0, 0.03 * size, 3)
    sides = np.array([(0.001, 0.001, 0.3 * size), (0.001, 0.15 * size, 0.15 * size)])
    shape = [Mesh.sphere(0.04 * size), *map(Mesh.box, sides)][random.integers(3)]
    other = Cell(cell.name, {"thing": (shape, from_rpy(place, random.uniform(-3, 3, 3)))})
    snapshot, room = other.scene.snapshot(), _ROOM * size / 2
    is_clear = not any(snapshot.distances(q, room, self_pairs=False, depths=False) for q in soon)
    return other if is_clear else None


def run(seed: int) -> Outcome:
    """The seed picks the arm, its servos, the rate, the brakes and the trajectory."""
    random, cell = np.random.default_rng(seed), over_table(ORDER[seed % len(ORDER)])
    acceleration, dt = random.choice([3.0, 5.0, 15.0]), 1 / random.choice([30, 50, 100])
    plan = Plan(cell, acceleration, random)
    plant, start, count = cell.plant(plan.rows[0][0], random), plan.rows[0][0], len(cell.joints)
    guard = Guard(cell.scene, MARGIN, cell.fastest, acceleration, timeout=math.inf)
    for _ in range(round(_SETTLING / dt)):
        step = guard.follow(start, cell.whole(plant.measure()), dt)
        plant.advance(step.position[:count], dt)

    guard.start_trajectory(plan.times, *plan.rows)
    steps, path, to_come = [step], [cell.whole(plant.q)], random.integers(4)
    obstacles = waits = contacts = 0
    thing, since, until = None, 0, 0.0
    while steps[-1].progress != 1 and len(steps) * dt < _LONGEST:
        progress, time = steps[-1].progress or 0.0, len(steps) * dt
        if thing is None and obstacles < to_come and random.random() < 10 * dt:
            # A thing that lands on the arm, or within its braking distance, cannot be avoided.
            braking = 1.5 * guard.limits.braking_time(steps[-1].velocity) + 2 * dt
            ahead = np.minimum(
                progress * plan.times[-1] + np.linspace(0, braking, 12), plan.times[-1]
            )
            soon = [*np.linspace(path[-1], steps[-1].position, 6), *plan.curve(ahead)]
            if thing := _obstacle_ahead(cell, plan, progress, soon, random):
                cell.scene.add("thing", *thing.obstacles["thing"])
                obstacles += 1
                since, until = len(path) - 1, time + random.uniform(0.5, 2.5)
        steps.append(guard.follow_trajectory(cell.whole(plant.measure()), dt))
        plant.advance(steps[-1].position[:count], dt)
        path.append(cell.whole(plant.q))
        if thing and (time > until or steps[-1].progress == 1):
            contacts += Judge(thing).contacts(np.array(path[since:]))
            waits += bool(steps[-1].names) and not steps[-1].velocity.any()
            cell.scene.remove("thing")
            thing = None

    commands = np.array([step.position for step in steps])
    velocities = np.diff([commands[0], *commands, commands[-1]], axis=0) / dt
    excess = np.abs(np.diff(velocities, axis=0))[:-1] - acceleration * dt
    broken = (np.maximum(excess, np.abs(velocities[1:-1]) - cell.fastest) > 1e-6).any(axis=1)
    contacts += Judge(cell).contacts(np.array(path))
    late = (len(steps) - 2) * dt - plan.times[-1] if plan.is_feasible and not obstacles else None
    is_finished, off_path = steps[-1].progress == 1, plan.off_path(cell, commands)
    return Outcome(
        len(steps), obstacles, waits, contacts, int(broken.sum()), is_finished, off_path, late
    )


def is_breach(outcome: Outcome) -> bool:
    """Lateness counts from the step in which the trajectory's end falls."""
    is_off = outcome.off_path > 1e-3 or (outcome.late or 0) > 0.02
    return bool(outcome.contacts or outcome.limits_broken or is_off or not outcome.is_finished)


def main() -> None:
    outcomes = []
    for seed in seeds(seed_parser(__doc__, runs=1000).parse_args()):
        outcomes.append(outcome := run(seed))
        print(f"seed {seed}: {outcome}{' BREACH' * is_breach(outcome)}", file=sys.stderr)
    lates = [it.late for it in outcomes if it.late is not None]
    columns = {
        "Trajectories": f"{len(outcomes):,}",
        "Obstacles": f"{sum(it.obstacles for it in outcomes):,}",
        "Waits": sum(it.waits for it in outcomes),
        "Contacts": sum(it.contacts for it in outcomes),
        "Limits broken": sum(it.limits_broken for it in outcomes),
        "Path kept within": f"{math.ceil(1e4 * max(it.off_path for it in outcomes)) / 10} mm",
        "Unhindered, on time": f"{sum(late <= 0 for late in lates)} of {len(lates)}",
    }
    publish("guard_trajectories", list(columns), [list(columns.values())])
    sys.exit(any(map(is_breach, outcomes)))


if __name__ == "__main__":
    main()
