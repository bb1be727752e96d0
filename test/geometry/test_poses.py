"""Which poses are accepted, and their conversions against trimesh."""

import numpy as np
import pytest
from support import HERE, at, random_pose
from trimesh import transformations

from vertex_ray_collision import Mesh, VertexRayError, check_pair, distance
from vertex_ray_collision.geometry import poses


@pytest.mark.parametrize(
    "pose",
    [
        np.eye(3),
        HERE * np.nan,
        np.diag([2, 2, 2, 1]),
        np.diag([1, -1, 1, 1]),
        at(1).T,
        at(1e12),
        None,
        "up",
    ],
)
def test_a_pose_that_is_not_rigid_is_refused(pose):
    for query in (check_pair, distance):
        with pytest.raises(VertexRayError, match="pose_b"):
            query(Mesh.box(1), HERE, Mesh.box(1), pose)


def test_a_single_precision_pose_is_accepted():
    pose = at(3, rpy=(0.3, 0.5, 0.7))
    exact, rounded = (
        distance(Mesh.box(1), HERE, Mesh.box(1), p) for p in (pose, pose.astype("f4"))
    )
    assert rounded.distance == pytest.approx(exact.distance, abs=1e-6)


def test_rotations_match_trimesh():
    random = np.random.default_rng(0)
    for pose in [random_pose(random) for _ in range(50)] + [np.diag([1.0, -1, -1, 1])]:
        x, y, z, w = poses.to_quaternion(pose)
        np.testing.assert_allclose(
            transformations.quaternion_matrix([w, x, y, z])[:3, :3], pose[:3, :3], atol=1e-12
        )
        rpy = transformations.euler_from_matrix(pose)
        np.testing.assert_allclose(poses.from_rpy(pose[:3, 3], rpy), pose, atol=1e-9)
