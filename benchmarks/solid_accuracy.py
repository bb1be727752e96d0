"""What is inside example-robot-data's collision meshes, against Embree and a flood fill.

Embree casts 256 rays from each point. It is outside if a quarter of them get away, and enclosed if
none gets away or reaches the flood, which passes no gap under about 2% of the mesh's diagonal. The
reference leaves the rest undecided: points partly in view, round a corner, or in a cavity.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import trimesh
from scipy import ndimage
from trimesh.ray.ray_pyembree import RayMeshIntersector

from vertex_ray_collision import Mesh, VertexRayError, check_pair
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots
from .reporting import publish

RAYS = 256
ESCAPES_OUTSIDE = 0.25  # the share of a point's rays that get away, from which it is outside
FRONTS_IN_CAVITY = 0.75  # the share that end on a triangle's front, from which it is in a cavity
CELLS = 128  # of the flood fill, along the diagonal; it gets through no crack under three wide
KINDS = ("enclosed", "outside", "undecided")
_SPECK = Mesh.box(1e-7)


def collision_meshes() -> dict[str, Mesh]:
    """Each distinct mesh file that a URDF of example-robot-data uses for collision, by address."""
    found: dict[bytes, tuple[str, Mesh]] = {}
    for path in sorted(robots.FOLDER.rglob("*.urdf")):
        try:
            robot = robots.load_quietly(path)
        except VertexRayError:
            continue  # a few name files that the package lacks, or have no links
        for elements in robot.elements.values():
            for element in elements:
                if "/" in element.source:
                    found.setdefault(
                        element.mesh.vertices.tobytes(), (element.source, element.mesh)
                    )
    return {f"{source} ({index})": mesh for index, (source, mesh) in enumerate(found.values())}


def sample_points(shape: trimesh.Trimesh, count: int, random: np.random.Generator) -> np.ndarray:
    """Half fill the bounding box; half lie 0.1% to 10% of its diagonal off the surface."""
    faces = random.choice(len(shape.faces), count // 2, p=shape.area_faces / shape.area)
    weights = random.dirichlet([1, 1, 1], len(faces))
    on_surface = (shape.triangles[faces] * weights[..., None]).sum(axis=1)
    heights = shape.scale * 10 ** random.uniform(-3, -1, len(faces))
    heights *= random.choice([-1, 1], len(faces))
    near = on_surface + shape.face_normals[faces] * heights[:, None]
    # Out of the plane of any side wall.
    near += random.normal(size=near.shape) * heights[:, None] / 4
    return np.vstack([near, random.uniform(*shape.bounds, (count - len(near), 3))])


def flooded(shape: trimesh.Trimesh, points: np.ndarray) -> np.ndarray:
    """Whether a flood fill from outside reaches each point; they may come in any shape (..., 3)."""
    cell = shape.scale / CELLS
    low = shape.bounds[0] - 3 * cell
    walls = np.zeros((shape.extents / cell).astype(int) + 7, bool)
    samples = trimesh.sample.sample_surface(shape, int(6 * shape.area / cell**2), seed=0)[0]
    walls[tuple(((samples - low) / cell).astype(int).T)] = True
    labels, _ = ndimage.label(~ndimage.maximum_filter(walls, 3))
    cells = np.clip((points - low) / cell, 0, np.array(walls.shape) - 1).astype(int)
    return np.asarray(labels[tuple(np.moveaxis(cells, -1, 0))] == labels[0, 0, 0])


def vote(shape: trimesh.Trimesh, points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One of KINDS per point."""
    starts = np.repeat(points, RAYS, axis=0)
    directions = random.normal(size=starts.shape)
    faces = RayMeshIntersector(shape).intersects_first(starts, directions)
    normals = shape.face_normals[faces]
    approach = (normals * directions).sum(axis=1)
    heights = (normals * (shape.triangles[faces, 0] - starts)).sum(axis=1)
    ways = directions * (heights / np.where(approach == 0, 1, approach))[:, None]
    on_the_way = starts + ways * np.array([0.2, 0.5, 0.8])[:, None, None]

    def share(of_rays: np.ndarray) -> np.ndarray:
        return np.asarray(of_rays.reshape(-1, RAYS).mean(axis=1))

    escapes = share(faces < 0)
    is_round_a_corner = share(flooded(shape, on_the_way).any(axis=0)) > 0
    is_in_cavity = share(approach * shape.volume < 0) >= FRONTS_IN_CAVITY
    is_open = (escapes > 0) | is_round_a_corner | is_in_cavity
    return np.select([escapes >= ESCAPES_OUTSIDE, is_open], ["outside", "undecided"], "enclosed")


def holds(mesh: Mesh, points: np.ndarray) -> np.ndarray:
    """Our verdict per point."""
    here = np.eye(4)
    return np.array([check_pair(mesh, here, _SPECK, from_rpy(p)).colliding for p in points])


def measure(mesh: Mesh, count: int, seed: int = 0) -> Counter[tuple[str, bool]]:
    """How many points there are of each kind and verdict."""
    random = np.random.default_rng(seed)
    shape = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    points = sample_points(shape, count, random)
    return Counter(
        zip(vote(shape, points, random).tolist(), holds(mesh, points).tolist(), strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="other meshes to check instead")
    parser.add_argument("--count", type=int, default=200, help="points per mesh")
    options = parser.parse_args()
    meshes = {str(path): Mesh.load(path) for path in options.files} or collision_meshes()
    total = Counter[tuple[str, bool]]()
    for name, mesh in meshes.items():
        counts = measure(mesh, options.count)
        total += counts
        missed, false_alarms = counts["enclosed", False], counts["outside", True]
        if missed or false_alarms:
            print(f"{name}: {missed} enclosed points are clear, {false_alarms} outside are hit")
    rows = [[k, f"{total[k, True] + total[k, False]:,}", f"{total[k, True]:,}"] for k in KINDS]
    publish("solid_accuracy", [f"Points of {len(meshes)} meshes", "Count", "Colliding"], rows)


if __name__ == "__main__":
    main()
