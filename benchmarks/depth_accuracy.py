"""Penetration depths against Coal: real concave links, and convex bodies.

The links are placed as in `pair_accuracy`. The second is moved by our depth plus 10 µm along our
normal; Coal and a winding number then say whether the two are parted. For one pair in twenty they
also judge a search of 1,000 directions for a shorter way out. Convex depths are compared with
Coal's, and may differ by 1% or 0.1 mm.
"""

import argparse
from dataclasses import dataclass

import coal
import numpy as np
from scipy.spatial import ConvexHull

from vertex_ray_collision import Mesh, Scene
from vertex_ray_collision.geometry.poses import apply, from_quaternions

from . import pair_accuracy
from .peers import coal_pose
from .reporting import publish

EXTRA = 1e-5  # metres beyond the depth, at which the bodies only touch
DEEP = 0.02  # metres


@dataclass(frozen=True)
class Pair:
    a: Mesh
    pose_a: np.ndarray
    b: Mesh
    pose_b: np.ndarray

    def signed_distance(self) -> tuple[float, np.ndarray]:
        """Ours, with the normal."""
        scene = Scene()
        scene.add("a", self.a, self.pose_a)
        scene.add("b", self.b, self.pose_b)
        scene.include("a", "b")
        near = scene.distances(limit=np.inf)
        return float(near.distances[0]), near.normals[0]

    def is_parted_by(self, shift: np.ndarray) -> bool:
        """By Coal's test for crossing surfaces, and by winding numbers."""
        moved = self.pose_b.copy()
        moved[:3, 3] += shift
        first, second = (self.a, self.pose_a), (self.b, moved)
        return not (
            pair_accuracy.surfaces_cross(*first, *second)
            or pair_accuracy.is_inside(*first, *second)
            or pair_accuracy.is_inside(*second, *first)
        )


def directions(count: int) -> np.ndarray:
    """Spread evenly over the sphere, along a Fibonacci spiral."""
    z = 1 - (2 * np.arange(count) + 1) / count
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])


def dense_search(pair: Pair, depth: float, ways: np.ndarray) -> float:
    """The shortest shift found that parts the pair, or else `depth`.

    Every way is tried at four lengths up to just under the best so far. One that parts the pair is
    shortened by bisection.
    """
    best = depth
    for way in ways:
        for free in best * np.array([0.25, 0.5, 0.75, 0.995]):
            if pair.is_parted_by(way * free):
                blocked = 0.0
                for _ in range(12):
                    middle = (blocked + free) / 2
                    parted = pair.is_parted_by(way * middle)
                    blocked, free = (blocked, middle) if parted else (middle, free)
                best = free
                break
    return best


def measure_concave(count: int, searched: int, ways: int = 1000, seed: int = 0) -> np.ndarray:
    """Per pair: our depth, whether it parts them, and for the first few the search's depth."""
    random, rows = np.random.default_rng(seed), []
    while len(rows) < count:
        a, b = pair_accuracy.random_links(random)
        pose_a, pose_b = pair_accuracy.place(a, b, random)
        pair = Pair(a, pose_a, b, pose_b)
        distance, normal = pair.signed_distance()
        if distance > -EXTRA:
            continue
        dense = dense_search(pair, -distance, directions(ways)) if len(rows) < searched else np.nan
        rows.append((-distance, pair.is_parted_by(normal * (EXTRA - distance)), dense))
    return np.array(rows)


def coal_convex(mesh: Mesh) -> coal.Convex:
    corners, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
    corners.extend(np.array(mesh.vertices))
    faces.extend(coal.Triangle(*face) for face in mesh.faces.tolist())
    return coal.Convex(corners, faces)


def _random_hull(random: np.random.Generator) -> tuple[Mesh, coal.Convex]:
    """A box, a cylinder, a ball or the hull of a link, stretched at random."""
    kinds = [Mesh.box(0.2), Mesh.cylinder(0.1, 0.2), Mesh.sphere(0.1)]
    source = [*kinds, *pair_accuracy.random_links(random)][random.integers(5)]
    points = (source.vertices - source.bounds.mean(0)) * random.uniform(0.3, 2, 3)
    mesh = Mesh(points, ConvexHull(points).simplices)
    return mesh, coal_convex(mesh)


def measure_convex(count: int, seed: int = 0) -> np.ndarray:
    """Per overlapping pair: our depth and Coal's."""
    random, rows = np.random.default_rng(seed), []
    hulls = [_random_hull(random) for _ in range(30)]
    request = coal.DistanceRequest()
    request.epa_max_iterations = 1000
    while len(rows) < count:
        (a, coal_a), (b, coal_b) = (hulls[i] for i in random.integers(len(hulls), size=2))
        pose_a, pose_b = from_quaternions(random.normal(size=(2, 7)))
        pose_b[:3, 3] = apply(pose_a, random.normal(size=3) * random.choice([0.01, 0.05, 0.1]))
        placed = coal_a, coal_pose(pose_a), coal_b, coal_pose(pose_b)
        theirs = coal.distance(*placed, request, coal.DistanceResult())
        if theirs < 0:
            rows.append((-Pair(a, pose_a, b, pose_b).signed_distance()[0], -theirs))
    return np.array(rows)


def _row(concave: np.ndarray) -> list[str]:
    depths, parted, dense = concave.T
    excess = (depths / dense - 1)[~np.isnan(dense)]
    deeper = f"{(excess > 0.01).sum()} of {len(excess)}"
    return [f"{len(depths):,}", f"{parted.sum():,.0f}", deeper, f"{excess.max(initial=0):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=10, help="each has its own seed")
    parser.add_argument("--count", type=int, default=1000, help="pairs in a batch")
    options = parser.parse_args()
    count, seeds = options.count, range(options.batches)
    concave = np.vstack([measure_concave(count, count // 20, seed=seed) for seed in seeds])
    is_deep = concave[:, 0] > DEEP
    rows = [["to 20 mm", *_row(concave[~is_deep])], ["deeper", *_row(concave[is_deep])]]
    ours, theirs = np.vstack([measure_convex(count, seed) for seed in seeds]).T
    beyond = np.sum(np.abs(ours - theirs) > np.maximum(0.01 * theirs, 1e-4))
    note = f"Of {len(ours):,} convex depths, {beyond} are over 1% and 0.1 mm off Coal's."
    publish(
        "depth_accuracy", ["Depth", "Pairs", "Parted", "Over 1% too long", "At most"], rows, note
    )


if __name__ == "__main__":
    main()
