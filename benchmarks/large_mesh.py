"""Time and peak memory to load and check a mesh of 200,000 and of 2 million triangles.

A new process loads a ball from binary STL, and then runs two verdicts and a distance on it.
"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from vertex_ray_collision import Mesh, check_pair, distance
from vertex_ray_collision.geometry.poses import from_rpy

from .reporting import megabytes, publish


def _load_and_check(path: Path) -> tuple[float, float]:
    """Returns the seconds of loading, and the process's peak megabytes."""
    start = time.perf_counter()
    mesh = Mesh.load(path)
    seconds, cube = time.perf_counter() - start, Mesh.box(0.1)
    assert check_pair(cube, from_rpy((0.5, 0, 0)), mesh, np.eye(4)).colliding
    assert check_pair(cube, np.eye(4), mesh, np.eye(4)).colliding
    assert abs(distance(cube, from_rpy((0.65, 0, 0)), mesh, np.eye(4)).distance - 0.1) < 1e-4
    return seconds, megabytes("VmHWM")


def _in_new_process(path: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_load_and_check, path).result()


def main() -> None:
    # Imported here, since the new processes import this module and their memory is measured.
    import trimesh

    from .workload import ball

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="of which the median is shown")
    rounds, rows = parser.parse_args().rounds, []
    for rings in (224, 708):
        with tempfile.TemporaryDirectory() as folder:
            mesh, path = ball(0.5, rings), Path(folder, "ball.stl")
            trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
            seconds, peak = np.median([_in_new_process(path) for _ in range(rounds)], axis=0)
            rows.append([f"{len(mesh.faces):,}", f"{seconds:.3f}", f"{peak:.0f}"])
    publish("large_mesh", ["Triangles", "Load, s", "Peak MB"], rows)


if __name__ == "__main__":
    main()
