"""The guard beside mink's collision limit, on the same leader's commands and the same servos.

mink is used as in its examples: it integrates its own configuration towards the leader's posture,
within the limits of position, velocity and collision. It needs convex shapes: there is no cloud.
"""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from xml.etree.ElementTree import SubElement, tostring

import mink
import mujoco
import numpy as np
import pinocchio as pin

from vertex_ray_collision import Guard, Mesh

from .guard_cell import MARGIN, Cell, among_thin_things, like_a_hand
from .guard_judge import Judge
from .mjcf import axis_of, numbers, placed, skeleton
from .reporting import publish

DT, STEPS, ACCELERATION = 0.01, 600, 5.0
ARMS = "Panda", "Two arms"  # whose collision shapes are convex
Filter = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from target and reading to a command


def guard(cell: Cell, start: np.ndarray) -> Filter:
    own = Guard(cell.scene, MARGIN, cell.fastest, ACCELERATION, timeout=math.inf)
    return lambda target, measured: own.follow(target, measured, DT).position


def with_mink(cell: Cell, start: np.ndarray, margin: float) -> Filter:
    model, geoms = _with_shapes(cell)
    count, pairs = len(cell.joints), [(geoms[a], geoms[b]) for a, b in cell.scene.pairs]
    limits = [
        mink.ConfigurationLimit(model),
        mink.VelocityLimit(model, dict(zip(cell.joints, cell.fastest, strict=False))),
        mink.CollisionAvoidanceLimit(model, pairs, 0.85, margin, margin + 0.05),
    ]
    configuration, task = mink.Configuration(model, start[:count]), mink.PostureTask(model, 1.0)

    def step(target: np.ndarray, _: np.ndarray) -> np.ndarray:
        task.set_target(target[:count])
        velocity = mink.solve_ik(configuration, [task], DT, "daqp", 1e-6, limits=limits)
        configuration.integrate_inplace(velocity, DT)
        return cell.whole(configuration.q)

    return step


def _with_shapes(cell: Cell) -> tuple[mujoco.MjModel, dict[str, list[str]]]:
    """Returns the cell as MuJoCo's model, and the geoms of each body."""
    source = pin.buildModelFromUrdf(str(cell.arm.urdf))
    root, bodies = skeleton(source, compensated=False)
    for name, span in zip(cell.joints, cell.robot.joint_limits, strict=False):
        hinge = numbers(axis=axis_of(source, name), range=span)
        SubElement(bodies[source.getJointId(name)], "joint", hinge, name=name)
    shapes = [(name, 0, mesh, pose) for name, (mesh, pose) in cell.obstacles.items()]
    for link, elements in cell.robot.elements.items():
        frame = source.frames[source.getFrameId(link, pin.BODY)]
        place = frame.placement.homogeneous
        shapes += [(link, frame.parentJoint, e.mesh, place @ e.body_from_mesh) for e in elements]
    assets, geoms = SubElement(root, "asset"), {name: [] for name, *_ in shapes}
    for index, (name, body, mesh, pose) in enumerate(shapes):
        geoms[name].append(label := f"shape {index}")
        SubElement(assets, "mesh", numbers(vertex=mesh.vertices), name=label)
        SubElement(bodies[body], "geom", placed(pin.SE3(pose)), type="mesh", mesh=label, name=label)
    return mujoco.MjModel.from_xml_string(tostring(root, "unicode")), geoms


FILTERS: dict[str, Callable[[Cell, np.ndarray], Filter]] = {
    "The guard": guard,
    "mink, 1 cm": partial(with_mink, margin=MARGIN),
    "mink, 3 cm": partial(with_mink, margin=3 * MARGIN),
}


def run(seed: int, make: Callable[[Cell, np.ndarray], Filter]) -> tuple[bool, float, list[float]]:
    """Returns whether it touched, the hand's mean distance from the leader's, and the times."""
    random = np.random.default_rng(seed)
    cell, start = among_thin_things(ARMS[seed % 2], random)
    cell = Cell(cell.name, {k: v for k, v in cell.obstacles.items() if isinstance(v[0], Mesh)})
    plant = cell.plant(start, random)
    targets = list(islice(like_a_hand(cell, start, random, DT), STEPS))
    step, path, times = make(cell, start), [], []
    for target in targets:
        measured, began = cell.whole(plant.measure()), time.thread_time()
        command = step(target, measured)
        times.append(time.thread_time() - began)
        plant.advance(command[: len(cell.joints)], DT)
        path.append(cell.whole(plant.q))
    hands = [
        [cell.robot.link_poses(q)[cell.arm.hand][:3, 3] for q in qs[::10]] for qs in (path, targets)
    ]
    distance = np.linalg.norm(np.subtract(*hands), axis=1).mean()
    return Judge(cell).contacts(np.array(path)) > 0, float(distance), times


def delay(make: Callable[[Cell, np.ndarray], Filter], period: float) -> float:
    """Returns the mean seconds by which the commands are behind a sweep at up to 0.94 rad/s."""
    cell = Cell("Panda", {})
    start = command = cell.whole(np.array(cell.arm.ready))
    step, late = make(cell, start), []
    for now in DT * np.arange(1, 400):
        sent = (now + 1e-9) // period * period
        command = step(start + 0.3 * (1 - np.cos(np.pi * sent)) * np.eye(len(start))[0], command)
        if abs(speed := 0.3 * np.pi * np.sin(np.pi * now)) > 0.7:
            late.append((0.3 * (1 - np.cos(np.pi * now)) - command[0] + start[0]) / speed)
    return float(np.mean(late))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=16, help=f"of {STEPS} steps each")
    runs, rows = parser.parse_args().runs, []
    results = [[run(seed, make) for make in FILTERS.values()] for seed in range(runs)]
    peer = np.median([own[1][2] for own in results])
    for (name, make), own in zip(FILTERS.items(), zip(*results, strict=True), strict=True):
        touched, distances, times = zip(*own, strict=True)
        delays = "/".join(f"{1000 * delay(make, period):.0f}" for period in (DT, 0.02, 0.1))
        cost = f"{1e6 * np.median(times):,.0f} ({np.median(times) / peer:.1f})"
        rows.append(
            [name, f"{sum(touched)} of {runs}", f"{1000 * np.mean(distances):.0f}", delays, cost]
        )
    header = ["", "Runs with contact", "Hand from the leader's, mm", "Delay at 100/50/10 Hz, ms"]
    publish("guard_mink", [*header, "Step, µs (times mink's)"], rows)


if __name__ == "__main__":
    main()
