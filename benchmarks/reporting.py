"""What the benchmarks print, and write into the page of figures."""

import os
import platform
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from vertex_ray_collision.kernel import _native


def table(header: list[str], rows: list[list[Any]]) -> str:
    """Return a table in Markdown."""
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def publish(name: str, header: list[str], rows: list[list[Any]], note: str = "") -> None:
    """Print a table and a note under it. If FIGURES names a page, also write them there.

    They replace what stands between `<!-- name -->` and `<!-- end of name -->`.
    """
    text = f"{table(header, rows)}\n\n{note}".rstrip()
    print(text, end="\n\n", flush=True)
    if not os.environ.get("FIGURES"):
        return
    page = Path(os.environ["FIGURES"])
    start, end = f"<!-- {name} -->", f"<!-- end of {name} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    if end not in rest:
        sys.exit(f"{page} has no place for this table: add the lines {start} and {end}")
    after = rest.partition(end)[2]
    page.write_text(f"{before}{start}\n{text}\n\n{_origin()}\n{end}{after}", encoding="utf-8")


def _origin() -> str:
    """Return the command, the commit and the machine of this run."""
    command = shlex.join(["python", *sys.orig_argv[1:]])
    git = ["git", "-C", Path(__file__).parent, "rev-parse", "--short", "HEAD"]
    commit = subprocess.check_output(git, text=True).strip()
    return f"<sub>`{command}` at {commit}; {machine()}</sub>"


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
