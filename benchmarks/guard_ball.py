"""A ball flies at an arm on servos in MuJoCo. It fails if they touch while the arm closes in.

The 10 cm ball crosses the way of the hand at 0.5 to 1.6 m/s; one in five passes over the arm. At
33 Hz, a tracker with 2 mm of noise or Embree's camera overhead shows it. `max_speed` is 1.6 m/s.
Coal finds the first touch. The ball counts as leaving for the 0.8 s after it was due, within 1.5 m,
which includes the time that the arm takes to speed up again.
"""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import coal
import numpy as np

from vertex_ray_collision import Guard, Mesh, Sensor
from vertex_ray_collision.geometry.poses import apply, from_rpy, inverse

from .camera import ROOM, Camera, look_at, placed_links
from .guard_cell import MARGIN, Cell, over_table
from .guard_judge import Shapes
from .peers import coal_pose
from .reporting import publish
from .seeds import seed_parser, seeds

WAYS = "tracked", "tracked, `max_speed`", "camera", "camera, `max_speed`"
ROBOTS = "Panda", "UR5"
FASTEST, RADIUS = 1.6, 0.05  # m/s and metres
TOWARDS = 0.01  # m/s; a servo that lags never quite stops
FAR = 1.5  # metres from the arm
_DT, _FRAME, _NOISE = 0.01, 3, 0.002  # a step, the steps in a frame, and a tracker's error
_START = 0.7  # seconds in which the arm gets going
_EYE = look_at((0.4, 0.3, 3.2), (0.4, 0, 0))
_BALL = Mesh.sphere(RADIUS)


class Outcome(NamedTuple):
    """The arm's speed towards the ball if they touched, and the shares of its own that it kept."""

    towards: float | None
    far: list[float]
    leaving: list[float]


def watcher(cell: Cell, way: str, random: np.random.Generator) -> Callable[..., None]:
    """Returns what shows the scene the ball, given its place, the true joints and the time."""
    max_speed = FASTEST if "max_speed" in way else None
    if "camera" not in way:
        cell.scene.add("ball", _BALL, from_rpy((9, 9, 9)), max_speed=max_speed)
        return lambda place, *_: cell.scene.set_pose(
            "ball", from_rpy(place + random.normal(0, _NOISE, 3))
        )
    camera, sensor = Camera(212, 160, 0.0003), Sensor(cell.scene, "camera", max_speed=max_speed)
    cell.scene.add("floor", *ROOM[1])
    room = camera.render(_EYE, [cell.obstacles["table"], ROOM[1]])

    def see(place: np.ndarray, q: np.ndarray, time: float) -> None:
        cell.scene.set_joints(q)
        depths = camera.render(_EYE, [*placed_links(cell.robot, q), (_BALL, from_rpy(place))], room)
        sensor.update(camera.points(depths), _EYE, time)

    return see


def run(seed: int) -> Outcome:
    """The arm sweeps over its table, and the ball crosses the way that its hand would take."""
    random = np.random.default_rng(seed)
    cell, way = over_table(ROBOTS[seed // len(WAYS) % len(ROBOTS)]), WAYS[seed % len(WAYS)]
    speed, turn = random.uniform(0.5, FASTEST), random.uniform(0.4, 0.9) * random.choice([-1, 1])
    arrival = _START + random.uniform(1.7, 2) / speed
    wanted, middle = np.zeros(len(cell.fastest)), cell.whole(np.array(cell.arm.ready))
    wanted[:3] = turn, *random.uniform(-0.05, 0, 2)
    wanted *= min(2 / (abs(turn) * arrival), 1)  # within the joints' limits
    aim = cell.robot.link_poses(middle)[cell.arm.hand][:3, 3] + random.normal(0, 0.05, 3)
    aim[2] += random.choice([0, random.uniform(0.6, 0.9)], p=[0.8, 0.2])  # some pass over the arm
    side, rise = random.uniform(-np.pi, np.pi), random.uniform(0, 0.3)
    flight = speed * np.cos(rise) * np.array([np.cos(side), np.sin(side), -np.tan(rise)])

    command = middle - wanted * (arrival - 0.15)
    # Without gravity compensation, the simulated gears rattle at up to 5 cm/s even at rest.
    plant, see = cell.plant(command, random, sags=False), watcher(cell, way, random)
    guard = Guard(cell.scene, MARGIN, cell.fastest, random.choice([5.0, 15.0]), timeout=math.inf)
    guard.reset(commanded=command)
    shapes, outcome = Shapes(cell, np.eye(4)), Outcome(None, [], [])
    poses, gap = shapes.place(cell.whole(plant.q))[0], math.inf
    for index in range(round((arrival + 0.8) / _DT)):
        time, q, before, last_gap = index * _DT, cell.whole(plant.q), poses, gap
        place, poses = aim + flight * (time - arrival), shapes.place(q)[0]
        gap, shape, point = nearest(shapes, q, place)
        if gap <= 0:
            move = point - apply(before[shape] @ inverse(poses[shape]), point[None])[0]
            way_there = (place - point) / np.linalg.norm(place - point)
            return outcome._replace(towards=float(move @ way_there) / _DT)
        if index % _FRAME == 0:
            see(place, q, time)
        step = guard.follow(command + wanted * _DT, cell.whole(plant.measure()), _DT)
        if time > _START / 2 and (gap > FAR or (gap > last_gap and time > arrival)):
            kept = outcome.far if gap > FAR else outcome.leaving
            kept.append(step.velocity[0] / wanted[0])
        command = step.position
        plant.advance(command[: len(cell.joints)], _DT)
    return outcome


def nearest(shapes: Shapes, q: np.ndarray, place: np.ndarray) -> tuple[float, int, np.ndarray]:
    """Returns the ball's distance from the arm by Coal, and the nearest shape and point."""
    poses, middles = shapes.place(q)
    bounds = np.linalg.norm(middles - place, axis=1) - shapes.radii
    best, dot = (math.inf, 0, place), (coal.Sphere(1e-6), coal_pose(from_rpy(place)))
    for shape in bounds.argsort().tolist():
        if bounds[shape] - RADIUS < best[0]:
            result, own = coal.DistanceResult(), (shapes.shapes[shape], coal_pose(poses[shape]))
            gap = coal.distance(*own, *dot, coal.DistanceRequest(), result) - RADIUS
            if gap < best[0]:
                best = gap, shape, result.getNearestPoint1()
    return best


def _row(outcomes: list[Outcome]) -> list[str]:
    speeds = [it.towards for it in outcomes if it.towards is not None]
    far = [share for it in outcomes for share in it.far]
    leaving = [share for it in outcomes for share in it.leaving]
    return [
        f"{len(speeds)} of {len(outcomes)}",
        f"{1000 * max(speeds, default=0):.0f}",
        *(f"{np.mean(shares or [np.nan]):.0%}" for shares in (far, leaving)),
    ]


def main() -> None:
    outcomes: dict[str, list[Outcome]] = {way: [] for way in WAYS}
    for seed in seeds(seed_parser(__doc__, runs=1000).parse_args()):
        way = WAYS[seed % len(WAYS)]
        outcomes[way].append(outcome := run(seed))
        print(f"seed {seed}, {way}: {_row([outcome])}", file=sys.stderr)
    header = ["Ball", "Touched", "Towards it, mm/s", f"Speed beyond {FAR} m", "While it leaves"]
    publish("guard_ball", header, [[way, *_row(own)] for way, own in outcomes.items()])
    sys.exit(any((it.towards or 0) > TOWARDS for own in outcomes.values() for it in own))


if __name__ == "__main__":
    main()
