"""The cost of the guard's step on the Panda, beside Coal's distance query at the same places."""

import argparse
import math
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pinocchio as pin

from vertex_ray_collision import Guard

from . import guard_cell, workload
from .guard_cell import Cell, hostile
from .peers import Pinocchio, pinocchio_q
from .reporting import table
from .timing import seconds

DT, STEPS, ACCELERATION = 0.004, 500, 15.0
_COAL_EVERY = 25  # steps


def measure(share: float, runs: int) -> dict[str, list[float]]:
    """Times every step of hostile commands at this share of full speed, and Coal at some."""
    work = replace(workload.make("Panda", 200), robot=guard_cell.arm("Panda"))
    scene, coal = work.scene(), Pinocchio(work)
    starts = work.qs[scene.clearances(work.qs, 0.02, threads=1) > 0.009]
    times: dict[str, list[float]] = {"step": [], "held": [], "pruned": [], "all pairs": []}
    for seed, q in enumerate(starts[:runs]):
        guard = Guard(scene, max_acceleration=ACCELERATION, timeout=math.inf)
        commands = hostile(Cell("Panda", scene, {}, q), np.random.default_rng(seed))
        velocity, coal.qs = np.zeros(len(q)), []
        for index, want in zip(range(STEPS), commands, strict=False):
            wanted, start = share * want(q), time.perf_counter()
            step = guard.step(q, velocity, wanted, DT)
            times["step"].append(time.perf_counter() - start)
            times["held"].append(bool(step.names))
            q, velocity = step.position, step.velocity
            if index % _COAL_EVERY == 0:
                coal.qs.append(pinocchio_q(coal.model, work.robot, q))
        rows = range(len(coal.qs))
        times["pruned"] += [seconds(partial(coal.smallest_distance, row)) for row in rows]
        query = partial(pin.computeDistances, coal.model, coal.data, coal.geometry, coal.state)
        times["all pairs"] += [seconds(partial(query, row)) for row in coal.qs[::10]]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=8, help=f"of {STEPS} steps each")
    options, rows = parser.parse_args(), []
    for label, share in (("a quarter of full speed", 0.25), ("full speed", 1.0)):
        times = measure(share, options.runs)
        median, slow = np.percentile(times["step"], [50, 99]) * 1e6
        peers = [np.median(times[name]) * 1e6 for name in ("pruned", "all pairs")]
        held = f"{np.mean(times['held']):.0%}"
        ratios = [f"{peer:,.0f} ({median / peer:.3f})" for peer in peers]
        rows.append([label, held, f"{median:,.0f}", f"{slow:,.0f}", *ratios])
    header = ["Hostile commands at", "Held by a pair", "Step, µs: median", "99th"]
    print(table([*header, "Coal, pruned, µs (ratio)", "Coal, all pairs, µs (ratio)"], rows))


if __name__ == "__main__":
    main()
