"""Octomaps in both encodings, against a plain recursive writer and exact boxes."""

import struct
from types import SimpleNamespace

import numpy as np
import pytest
from support import at

from vertex_ray_collision import Mesh, VertexRayError, distance
from vertex_ray_collision.moveit import shapes
from vertex_ray_collision.moveit.octree import occupied_leaves

SIDES = np.array([[x, y, z] for z in (-1, 1) for y in (-1, 1) for x in (-1, 1)])


def random_tree(random, reach, center=(0, 0, 0), edge=2**16):
    """A node is None, whether it is occupied, or its eight children. Also the occupied cubes."""
    if np.abs(center).max() - edge / 2 >= reach:
        return None, []
    if edge == 1 or (edge <= 4 and random.random() < 0.3):
        occupied = bool(random.random() < 0.4)
        return occupied, [(*center, edge)] * occupied
    below = [random_tree(random, reach, center + side * edge / 4, edge / 2) for side in SIDES]
    return [node for node, _ in below], [cube for _, cubes in below for cube in cubes]


def full(node):
    if isinstance(node, bool):
        return struct.pack("<fB", 2.0 if node else -2.0, 0)
    present = sum(1 << i for i, child in enumerate(node) if child is not None)
    return struct.pack("<fB", 2.0, present) + b"".join(full(c) for c in node if c is not None)


def binary(node):
    codes = [0 if c is None else 3 if isinstance(c, list) else 1 + c for c in node]
    own = struct.pack("<H", sum(code << 2 * i for i, code in enumerate(codes)))
    return own + b"".join(binary(child) for child in node if isinstance(child, list))


@pytest.mark.parametrize("write", [full, binary])
def test_the_leaves_are_those_that_were_written(write):
    tree, cubes = random_tree(np.random.default_rng(0), 7)
    data = write(tree)
    found = np.column_stack(occupied_leaves(data, write is binary))
    assert sorted(map(tuple, found.tolist())) == sorted(cubes)
    for damaged in (data[:-10], data + data, data[:-1], b"\xff" * 200):
        with pytest.raises(VertexRayError, match="no whole OcTree"):
            occupied_leaves(damaged, write is binary)


def test_a_large_map_is_never_smaller_and_under_half_a_voxel_larger():
    random, voxel = np.random.default_rng(1), 0.05
    tree, cubes = random_tree(random, 10)
    cubes = np.array(cubes) * voxel
    message = SimpleNamespace(binary=False, resolution=voxel, data=np.frombuffer(full(tree), "i1"))
    elements = shapes.octomap(message).build()
    assert len(elements) < len(cubes) / 2
    for point in random.uniform(-0.8, 0.8, (40, 3)):
        gaps = np.maximum(np.abs(point - cubes[:, :3]) - cubes[:, 3:] / 2, 0)
        true = np.linalg.norm(gaps, axis=1).min()
        probe = Mesh.box(1e-6)
        ours = min(distance(probe, at(*point), e.mesh, e.body_from_mesh).distance for e in elements)
        assert true - voxel / 2 < ours <= true + 1e-9


def test_the_map_before_counts_for_tf_timeout_while_a_large_one_is_built():
    pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")
    from support.moveit import UPRIGHT, SceneRig

    def diff(seed):
        data = full(random_tree(np.random.default_rng(seed), 9)[0])
        octomap = {"id": "OcTree", "resolution": 0.05, "data": data}
        placed = {"header": {"frame_id": "base"}, "origin": {"position": {"x": 3}}}
        return {"is_diff": True, "world": {"octomap": {**placed, "octomap": octomap}}}

    rig = SceneRig()
    rig.loads = False

    def read(seed):
        rig.queue("planning_scene", diff(seed))
        rig.tick()
        rig.loader.finish()

    read(2)
    assert rig.tick().state == "unknown"
    rig.loader.finish()
    rig.tick()
    read(3)
    assert set(rig.states(0.4)) == {"clear"}
    assert rig.pairs_at(UPRIGHT) == []
    assert rig.states(0.2)[-1] == "unknown"
    assert rig.pairs_at(UPRIGHT) is None
