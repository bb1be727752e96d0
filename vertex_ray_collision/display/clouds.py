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


def checked_points(verdict: Verdict, name: str) -> NDArray[Any] | None:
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
    rows = [np.empty((0, len(HIT_POINT.names or ())))]
    listed_bodies = verdict.snapshot.bodies if verdict.snapshot and verdict.contacts else []
    numbers = {body.name: number for number, body in enumerate(listed_bodies)}
    for contact in verdict.contacts:
        pair = [numbers[name] for name in contact.names]
        hits = contact.hits
        bodies = np.where(hits.from_a[:, None], pair, pair[::-1])
        rows.append(np.column_stack([hits.points, hits.distances, bodies]))
    return np.vstack(rows).astype("<f4").view(HIT_POINT).ravel()
