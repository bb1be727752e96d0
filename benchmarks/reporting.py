"""What the benchmarks print: tables, the machine, and memory in use."""

import os
import platform
import re
from pathlib import Path
from typing import Any

from vertex_ray_collision.kernel import _native


def table(header: list[str], rows: list[list[Any]]) -> str:
    """Markdown."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{_native.instruction_sets()[0]} kernel, Python {platform.python_version()}"
    )


def megabytes(field: str, pid: int | str = "self") -> float:
    """Return a figure of a process's memory, by its name in /proc/<pid>/status."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
