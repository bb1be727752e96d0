"""Time and peak memory to load and check a mesh of 200,000 and of 2 million triangles."""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from vertex_ray_collision import Mesh, check_pair, distance
from vertex_ray_collision.geometry.poses import from_rpy

from .reporting import megabytes, table

_RUNS = 5  # the one with the median load time is shown


def _load_and_check(path: Path) -> list[str]:
    before, start = megabytes("VmHWM"), time.perf_counter()
    mesh = Mesh.load(path)
    loaded, cube = time.perf_counter(), Mesh.box(0.1)
    assert check_pair(cube, from_rpy((0.5, 0, 0)), mesh, np.eye(4)).colliding
    assert check_pair(cube, np.eye(4), mesh, np.eye(4)).colliding
    assert abs(distance(cube, from_rpy((0.65, 0, 0)), mesh, np.eye(4)).distance - 0.1) < 1e-4
    times = f"{loaded - start:.3f}", f"{1e3 * (time.perf_counter() - loaded):.1f}"
    peak = megabytes("VmHWM")
    return [f"{len(mesh.faces):,}", *times, f"{peak:.0f}", f"{peak - before:.0f}"]


def _in_new_process(path: Path) -> list[str]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_load_and_check, path).result()


def main() -> None:
    import trimesh

    from .workload import ball

    rows = []
    for rings in (224, 708):
        with tempfile.TemporaryDirectory() as folder:
            mesh, path = ball(0.5, rings), Path(folder, "ball.stl")
            trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path)
            runs = sorted((_in_new_process(path) for _ in range(_RUNS)), key=lambda r: float(r[1]))
            rows.append(runs[_RUNS // 2])
    print(
        table(["Triangles", "Load, s", "Three queries, ms", "Peak MB", "Of which the mesh"], rows)
    )


if __name__ == "__main__":
    main()
