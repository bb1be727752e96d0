"""python -m tools.simulation: plays many histories, or one of them line by line."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from .run import Outcome, Playback, ViolationError
from .safeguards import SAFEGUARDS, without
from .story import make_story

_CHUNK = 250


def replay(seed: int) -> None:
    """Print a history: its story, every input and every verdict."""
    story = make_story(seed)
    print(story)
    try:
        print(Playback(story, print).play())
    except ViolationError as error:
        print(f"seed {seed}: {error}. Replay it with: python -m tools.simulation --replay {seed}")


def play(seeds: range) -> tuple[list[Outcome], int | None]:
    """Return the outcomes up to the first seed that fails, and that seed."""
    outcomes = []
    for seed in seeds:
        try:
            outcomes.append(Playback(make_story(seed)).play())
        except ViolationError:
            return outcomes, seed
    return outcomes, None


def try_safeguards(names: list[str], seeds: range) -> int:
    """Take out each safeguard in turn, and return 0 if the simulation fails every time."""
    unnoticed = 0
    for name in names:
        with without(name), np.errstate(all="ignore"):
            _, failed = play(seeds)
        print(
            f"without {name}: {'NO history' if failed is None else f'seed {failed}'} fails",
            flush=True,
        )
        unnoticed += failed is None
    return int(unnoticed > 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--replay", type=int, metavar="SEED")
    parser.add_argument("--safeguards", nargs="*", help="take out these safeguards in turn, or all")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if options.replay is not None:
        replay(options.replay)
        return 0
    if options.safeguards is not None:
        return try_safeguards(options.safeguards or list(SAFEGUARDS), seeds)
    outcomes: list[Outcome] = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for passed, failed in pool.map(
            play, (seeds[i : i + _CHUNK] for i in range(0, len(seeds), _CHUNK))
        ):
            outcomes += passed
            if failed is not None:
                pool.shutdown(wait=False, cancel_futures=True)
                replay(failed)
                return 1
    recoveries = sorted(outcome.recovery for outcome in outcomes)
    print(
        f"{len(outcomes):,} histories of {sum(o.ticks for o in outcomes):,} ticks passed. "
        f"Clear again after {recoveries[len(recoveries) // 2]} ms in the median, "
        f"and {recoveries[-1]} ms at most."
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
