"""A workload as the node's parameters, with its obstacles as files."""

from pathlib import Path
from typing import Any

import trimesh

from . import robots
from .workload import Workload


def cell_parameters(work: Workload, folder: Path) -> dict[str, Any]:
    """Write the obstacles into `folder`, and return the parameters but for the robot and rate."""
    obstacles = {}
    for obstacle in work.obstacles:
        path = folder / f"{obstacle.name}.stl"
        shape = trimesh.Trimesh(obstacle.mesh.vertices, obstacle.mesh.faces, process=False)
        shape.apply_transform(obstacle.pose).export(path)
        obstacles[obstacle.name] = {"mesh": str(path), "frame": "world"}
    return {
        "package_paths": [str(robots.SHARE)],
        "ignore_pairs": [" ".join(pair) for pair in work.always],
        "obstacles": obstacles,
    }
