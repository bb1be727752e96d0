"""A ball flies at an arm on servos in physics. It fails if they touch while the arm closes in."""

import argparse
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
from .reporting import table

WAYS = "tracked", "tracked, with max_speed", "seen by a camera", "seen by a camera, with max_speed"
ARMS = "Panda", "UR5"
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


def run(seed: int, is_guarded: bool = True) -> Outcome:
    """The arm sweeps over its table, and the ball crosses the way that its hand would take."""
    random = np.random.default_rng(seed)
    cell, way = over_table(ARMS[seed // len(WAYS) % len(ARMS)]), WAYS[seed % len(WAYS)]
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
        command = step.position if is_guarded else command + wanted * _DT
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    outcomes: dict[str, list[Outcome]] = {way: [] for way in WAYS}
    for seed in range(options.first_seed, options.first_seed + options.runs):
        outcomes[WAYS[seed % len(WAYS)]].append(outcome := run(seed))
        kept = [round(float(np.mean(it or [np.nan])), 2) for it in outcome[1:]]
        print(f"seed {seed}, {WAYS[seed % len(WAYS)]}: {outcome.towards}, {kept}", file=sys.stderr)
    rows, fastest = [], 0.0
    for way, own in outcomes.items():
        speeds = [it.towards for it in own if it.towards is not None]
        fastest = max([fastest, *speeds])
        kept = [np.mean([s for it in own for s in it[column]] or [np.nan]) for column in (1, 2)]
        most = f"{1000 * max(speeds, default=0):.0f}"
        rows.append([way.capitalize(), len(own), len(speeds), most, *(f"{it:.0%}" for it in kept)])
    head = ["The ball is", "Runs", "Touched", "Most speed towards it, mm/s"]
    print(
        table(
            [*head, f"Speed kept beyond {FAR} m", "While it leaves"],
            [list(map(str, row)) for row in rows],
        )
    )
    sys.exit(fastest > TOWARDS)


if __name__ == "__main__":
    main()
