"""A verdict's points as rows for PointCloud2 topics: those of a sensor, and the hits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..answers.verdict import Verdict
from ..geometry.cloud import Cloud
from ..values import Floats

POINT = np.dtype([(name, "<f4") for name in "xyz"])
# One type throughout, as Humble's read_points_numpy requires.
HIT_POINT = np.dtype([(name, "<f4") for name in ("x", "y", "z", "distance", "body_a", "body_b")])


def sensor_points(verdict: Verdict, name: str) -> NDArray[Any] | None:
    """Return a sensor's points in the fixed frame as POINT rows, or None if it has no pose."""
    snapshot = verdict.snapshot
    if snapshot is None or name not in snapshot or (pose := snapshot.pose(name)) is None:
        return None
    cloud = snapshot.body(name).elements[0].mesh
    if not isinstance(cloud, Cloud):
        return None
    # A matrix product this large would wake BLAS's threads, which then spin.
    points: Floats = np.einsum("nj,ij->ni", cloud.points, pose[:3, :3]) + pose[:3, 3]
    return points.astype("<f4", order="C").view(POINT).ravel()


def hit_points(verdict: Verdict) -> NDArray[Any]:
    """Return every hit as a HIT_POINT row. body_a cast the ray and body_b was hit.

    They count the URDF's links with geometry, depth first from the root, then `links` and carried
    objects, then obstacles: those from parameters by name, and markers as they arrived.
    """
    if not (verdict.snapshot and verdict.contacts):
        return np.empty(0, HIT_POINT)
    numbers = {body.name: number for number, body in enumerate(verdict.snapshot.bodies)}
    hits = [contact.hits for contact in verdict.contacts]
    columns = ((it.points, it.distances, it.from_a) for it in hits)
    points, distances, from_a = map(np.concatenate, zip(*columns, strict=True))
    pairs = [[numbers[name] for name in contact.names] for contact in verdict.contacts]
    first, second = np.repeat(pairs, [len(it) for it in hits], axis=0).T
    bodies = np.where(from_a, first, second), np.where(from_a, second, first)
    rows = np.column_stack([points, distances, *bodies])
    return rows.astype("<f4", order="C").view(HIT_POINT).ravel()
