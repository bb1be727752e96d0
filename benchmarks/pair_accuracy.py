"""Verdicts and distances against Coal, on pairs of real link meshes placed near contact.

The links are the Panda's, UR5's, xArm7's, Talos's and G1's, turned at random. Coal says whether the
surfaces cross and how far apart they are; a winding number says whether one is inside the other.
Up to 10 µm apart, either verdict is allowed. `outward` covers the same line segments as `inward`.
"""

import argparse
from collections import Counter
from functools import cache

import coal
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from vertex_ray_collision import Mesh, check_pair, distance
from vertex_ray_collision.geometry.poses import apply, from_quaternions, inverse

from . import robots
from .peers import coal_model, coal_pose
from .reporting import publish

BAND = 1e-5
_coal_model = cache(coal_model)


def winding_number(mesh: Mesh, point: np.ndarray) -> float:
    """The solid angle that the mesh fills, in full turns (Van Oosterom and Strackee, 1983)."""
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces] - point, 1, 0)
    la, lb, lc = (np.linalg.norm(v, axis=1) for v in (a, b, c))
    spread = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
    return float(np.arctan2((a * np.cross(b, c)).sum(1), spread).sum() / (2 * np.pi))


@cache
def _one_vertex_per_part(mesh: Mesh) -> np.ndarray:
    ends, count = (mesh.faces.ravel(), np.roll(mesh.faces, 1, axis=1).ravel()), len(mesh.vertices)
    _, parts = connected_components(coo_matrix((np.ones(mesh.faces.size), ends), (count, count)))
    return mesh.vertices[np.unique(parts, return_index=True)[1]]


def is_inside(a: Mesh, pose_a: np.ndarray, b: Mesh, pose_b: np.ndarray) -> bool:
    points = apply(inverse(pose_b) @ pose_a, _one_vertex_per_part(a))
    boxed = points[((points >= b.bounds[0]) & (points <= b.bounds[1])).all(axis=1)]
    return any(abs(winding_number(b, point)) > 0.5 for point in boxed)


def surfaces_cross(a: Mesh, pose_a: np.ndarray, b: Mesh, pose_b: np.ndarray) -> bool:
    placed = _coal_model(a), coal_pose(pose_a), _coal_model(b), coal_pose(pose_b)
    return bool(coal.collide(*placed, coal.CollisionRequest(), coal.CollisionResult()))


def coal_distance(a: Mesh, pose_a: np.ndarray, b: Mesh, pose_b: np.ndarray) -> float:
    """Between the two surfaces; 0 if they cross."""
    if surfaces_cross(a, pose_a, b, pose_b):
        return 0.0
    placed = _coal_model(a), coal_pose(pose_a), _coal_model(b), coal_pose(pose_b)
    return max(coal.distance(*placed, coal.DistanceRequest(), coal.DistanceResult()), 1e-300)


def place(a: Mesh, b: Mesh, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One in five starts with the centres close. Any that are apart go to within 2 cm of touch."""
    pose_a, pose_b = from_quaternions(random.normal(size=(2, 7)))
    offset = (
        random.normal(size=3) * np.linalg.norm(a.size + b.size) * random.choice([0.1, 2, 2, 2, 2])
    )
    pose_b[:3, 3] += apply(pose_a, a.bounds.mean(0)) - apply(pose_b, b.bounds.mean(0)) + offset
    apart = distance(a, pose_a, b, pose_b)
    if apart.distance > 0:
        gap = random.choice([-1, 1]) * 10 ** random.uniform(-7, -1.7)
        pose_b[:3, 3] += (apart.points[0] - apart.points[1]) * (1 - gap / apart.distance)
    return pose_a, pose_b


@cache
def _link_meshes(robot: str) -> list[Mesh]:
    return [e.mesh for own in robots.load(robot).elements.values() for e in own if "/" in e.source]


def random_links(random: np.random.Generator) -> list[Mesh]:
    """Two link meshes, each from a random robot."""
    owners = [_link_meshes(robots.MESH_ROBOTS[i]) for i in random.integers(5, size=2)]
    return [own[random.integers(len(own))] for own in owners]


def measure(count: int, seed: int = 0) -> tuple[Counter[str], float]:
    """Counts by outcome, and the largest difference in distance."""
    random, counts, worst = np.random.default_rng(seed), Counter[str](), 0.0
    for _ in range(count):
        a, b = random_links(random)
        pose_a, pose_b = place(a, b, random)
        theirs = coal_distance(a, pose_a, b, pose_b)
        colliding = check_pair(a, pose_a, b, pose_b).colliding
        if theirs == 0:
            kind = "crossing"
        elif theirs <= BAND:
            kind = "within 10 µm"
        elif is_inside(a, pose_a, b, pose_b) or is_inside(b, pose_b, a, pose_a):
            kind = "contained"
        else:
            kind = "apart"
        counts[kind] += 1
        counts[f"complete {kind}"] += colliding
        counts[f"inward {kind}"] += check_pair(a, pose_a, b, pose_b, "inward").colliding
        if not colliding:
            worst = max(worst, abs(distance(a, pose_a, b, pose_b).distance - theirs))
    return counts, worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    counts, worst = measure(parser.parse_args().count)
    rows = [
        [kind, *(f"{counts[key]:,}" for key in (kind, f"complete {kind}", f"inward {kind}"))]
        for kind in ("crossing", "contained", "within 10 µm", "apart")
    ]
    note = f"Distances are within {worst:.1e} m of Coal's."
    publish("pair_accuracy", ["Pairs", "Count", "Colliding", "By `inward`"], rows, note)


if __name__ == "__main__":
    main()
