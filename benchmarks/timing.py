"""Times rivals in turns, and describes the machine."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from vertex_ray_collision.kernel import _native

_SHORTEST_ROUND = 0.03  # seconds; a quicker call is repeated


def race(
    calls: Mapping[str, Callable[[], Any]], items: int, rounds: int
) -> dict[str, dict[str, float]]:
    """Microseconds per item for each call: the median, least and most of the rounds."""

    def seconds(call: Callable[[], Any], repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    repeats = {name: int(_SHORTEST_ROUND / seconds(call, 1)) + 1 for name, call in calls.items()}
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            times[name].append(1e6 * seconds(call, repeats[name]) / items)
    return {
        name: {"median": statistics.median(own), "least": min(own), "most": max(own)}
        for name, own in times.items()
    }


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{_native.instruction_sets()[0]} kernel, Python {platform.python_version()}"
    )


def table(header: list[str], rows: list[list[Any]]) -> str:
    """Markdown."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
