"""The inward rays by trimesh with Embree, behind bounding-box passes over pairs and over rays."""

import numpy as np
import trimesh

from vertex_ray_collision.geometry.poses import apply, inverse

from .workload import Workload


class Embree:
    """On our own triangles and with our kinematics, so that both cast the very same rays."""

    def __init__(self, work: Workload) -> None:
        from trimesh.ray.ray_pyembree import RayMeshIntersector  # x86-64 only

        self._work = work
        parts = [
            (link, e.mesh, e.body_from_mesh)
            for link, own in work.robot.elements.items()
            for e in own
        ]
        parts += [(o.name, o.mesh, o.pose) for o in work.obstacles]
        self._bodies, self._meshes, self._offsets = zip(*parts, strict=True)
        self._shapes = [trimesh.Trimesh(m.vertices, m.faces, process=False) for m in self._meshes]
        self._casters = [RayMeshIntersector(shape) for shape in self._shapes]
        self._normals = [np.array(shape.face_normals) for shape in self._shapes]
        self._hubs = [mesh.vertices.mean(axis=0) for mesh in self._meshes]
        self._bounds = np.array([mesh.bounds for mesh in self._meshes])
        wanted = set(work.scene().pairs)
        self._pairs = np.array(
            [
                (i, j)
                for i, a in enumerate(self._bodies)
                for j, b in enumerate(self._bodies)
                if (a, b) in wanted
            ]
        )

    def hit_points(self, row: int) -> list[np.ndarray]:
        links = self._work.robot.link_poses(self._work.qs[row])
        poses = np.array([links.get(body, np.eye(4)) for body in self._bodies]) @ self._offsets
        turns, sizes = poses[:, :3, :3], np.diff(self._bounds, axis=1).swapaxes(1, 2)
        centers = (turns @ self._bounds.mean(axis=1)[..., None])[..., 0] + poses[:, :3, 3]
        halves = (np.abs(turns) @ sizes)[..., 0] / 2
        a, b = self._pairs.T
        near = (np.abs(centers[a] - centers[b]) <= halves[a] + halves[b]).all(axis=1)
        inverses = inverse(poses)
        return [
            apply(poses[to], self._cast(source, to, inverses[to] @ poses[source]))
            for pair in self._pairs[near].tolist()
            for source, to in (pair, pair[::-1])
        ]

    def _cast(self, source: int, to: int, move: np.ndarray) -> np.ndarray:
        starts, hub = apply(move, self._meshes[source].vertices), apply(move, self._hubs[source])
        low, high = self._bounds[to]
        apart = ((starts < low) & (hub < low)) | ((starts > high) & (hub > high))
        starts = starts[~(apart[:, 0] | apart[:, 1] | apart[:, 2])]
        if len(starts) == 0:
            return starts
        faces = self._casters[to].intersects_first(starts, hub - starts)
        starts, faces = starts[faces >= 0], faces[faces >= 0]
        normals, mesh = self._normals[to][faces], self._meshes[to]
        with np.errstate(all="ignore"):
            height = ((mesh.vertices[mesh.faces[faces, 0]] - starts) * normals).sum(axis=1)
            share = height / ((hub - starts) * normals).sum(axis=1)
        return (starts + (hub - starts) * share[:, None])[share <= 1]
