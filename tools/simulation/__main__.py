"""python -m tools.simulation: plays many histories, or one of them line by line."""

import argparse
import importlib
import os
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from .safeguards import SAFEGUARDS, without
from .terms import Outcome, ViolationError

_CHUNK = 100
# Each kind of history: its module and class, and how many are played by default.
PARTS = {
    "tf": ("tf_history", "TfHistory", 100_000),
    "follow": ("planning_scene", "FollowHistory", 2000),
    "own": ("planning_scene", "OwnHistory", 1000),
    "sensors": ("sensors", "SensorHistory", 1000),
    "guard": ("guard", "GuardHistory", 500),
}


def history(part: str, seed: int, tell: Any = None) -> Any:
    """Return one history. Its module is imported only now, since it may need moveit_msgs."""
    module, name, _ = PARTS[part]
    return getattr(importlib.import_module(f"{__package__}.{module}"), name)(seed, tell)


def replay(part: str, seed: int) -> None:
    """Print a history: its story, every input and every verdict."""
    try:
        print(history(part, seed, print).play())
    except ViolationError as error:
        command = f"python -m tools.simulation --parts {part} --replay {seed}"
        print(f"seed {seed}: {error}. Replay it with: {command}")


def play(part: str, seeds: Iterable[int]) -> tuple[list[Outcome], int | None]:
    """Return the outcomes up to the first seed that fails, and that seed."""
    outcomes = []
    for seed in seeds:
        try:
            outcomes.append(history(part, seed).play())
        except ViolationError:
            return outcomes, seed
    return outcomes, None


def try_safeguards(part: str, names: list[str], seeds: range) -> bool:
    """Take out each safeguard in turn, and return whether the simulation fails every time."""
    noticed = []
    for name in SAFEGUARDS[part]:
        if name in names or not names:
            with without(part, name), np.errstate(all="ignore"):
                _, failed = play(part, seeds)
            which = "NO history" if failed is None else f"seed {failed}"
            print(f"{part} without {name}: {which} fails", flush=True)
            noticed.append(failed is not None)
    return all(noticed)


def play_all(part: str, seeds: range, jobs: int) -> bool:
    """Return whether all these histories pass. The first that fails is printed."""
    outcomes: list[Outcome] = []
    chunks = (seeds[i : i + _CHUNK] for i in range(0, len(seeds), _CHUNK))
    with ProcessPoolExecutor(jobs) as pool:
        for passed, failed in pool.map(partial(play, part), chunks):
            outcomes += passed
            if failed is not None:
                pool.shutdown(wait=False, cancel_futures=True)
                replay(part, failed)
                return False
    recoveries = sorted(outcome.recovery for outcome in outcomes)
    print(
        f"{part}: {len(outcomes):,} histories of {sum(o.ticks for o in outcomes):,} ticks passed. "
        f"Well again after {recoveries[len(recoveries) // 2]} ms in the median, "
        f"and {recoveries[-1]} ms at most.",
        flush=True,
    )
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--count", type=int, help="of each part, in place of its own number")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--replay", type=int, metavar="SEED", help="of the first part")
    parser.add_argument("--safeguards", nargs="*", help="take out these safeguards in turn, or all")
    options = parser.parse_args()
    if options.replay is not None:
        replay(options.parts[0], options.replay)
        return 0
    passed = []
    for part in options.parts:
        seeds = range(options.first, options.first + (options.count or PARTS[part][2]))
        if options.safeguards is None:
            passed.append(play_all(part, seeds, options.jobs))
        else:
            passed.append(try_safeguards(part, options.safeguards, seeds))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
