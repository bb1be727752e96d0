"""Times rivals in turns."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

_SHORTEST_ROUND = 0.03  # seconds; a quicker call is repeated


def seconds(call: Callable[[], Any], repeats: int = 1) -> float:
    """Return the mean time of a call."""
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def race(
    calls: Mapping[str, Callable[[], Any]], items: int, rounds: int
) -> dict[str, dict[str, float]]:
    """Microseconds per item for each call: the median, least and most of the rounds."""
    repeats = {name: int(_SHORTEST_ROUND / seconds(call)) + 1 for name, call in calls.items()}
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            times[name].append(1e6 * seconds(call, repeats[name]) / items)
    return {
        name: {"median": statistics.median(own), "least": min(own), "most": max(own)}
        for name, own in times.items()
    }
