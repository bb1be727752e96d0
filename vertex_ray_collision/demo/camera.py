"""A simulated depth camera, which draws triangles into a depth buffer."""

from collections.abc import Iterable

import numpy as np

from ..geometry import poses
from ..geometry.mesh import Mesh
from ..values import Floats, Ints


class DepthCamera:
    """A pinhole camera at `eye` that looks at `target`. All that it sees must be in front of it.

    Attributes:
        pose: World from its optical frame: x to the right, y down and z ahead.
    """

    width, height, focal = 160, 120, 150.0
    background = 4.0  # metres to a wall behind everything, so that it sees past what has gone

    def __init__(self, eye: Floats, target: Floats) -> None:
        ahead = (target - eye) / np.linalg.norm(target - eye)
        right = np.array([ahead[1], -ahead[0], 0]) / np.hypot(*ahead[:2])
        self.pose = np.eye(4)
        self.pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, eye])
        self.center = np.array([self.width - 1, self.height - 1]) / 2

    def render(self, placed: Iterable[tuple[Mesh, Floats]]) -> Floats:
        """Returns the depths in metres, (height, width), of meshes at their poses in the world."""
        from_world = poses.inverse(self.pose)
        corners = np.concatenate(
            [poses.apply(from_world @ pose, mesh.vertices)[mesh.faces] for mesh, pose in placed]
        )
        pixels = corners[..., :2] / corners[..., 2:] * self.focal + self.center
        low = np.maximum(np.ceil(pixels.min(axis=1)), 0).astype(int)
        high = np.minimum(np.floor(pixels.max(axis=1)), 2 * self.center).astype(int)
        sizes = np.maximum(high - low + 1, 0)

        # One row for each pixel in the box around each triangle.
        counts = sizes.prod(axis=1)
        triangle = np.repeat(np.arange(len(corners)), counts)
        within = np.arange(len(triangle)) - np.repeat(np.cumsum(counts) - counts, counts)
        down, across = np.divmod(within, sizes[triangle, 0])
        u, v = low[triangle, 0] + across, low[triangle, 1] + down

        # A pixel's ray is a sum of the three corners, with no negative weight if it hits.
        edges = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))
        volumes = (edges[:, 0] * corners[:, 0]).sum(axis=1)
        inverses = edges / np.where(np.abs(volumes) > 1e-15, volumes, np.inf)[:, None, None]
        weights = np.einsum("nij,nj->in", inverses[triangle], self._rays(u, v))
        hits = (weights.min(axis=0) >= 0) & (weights.sum(axis=0) > 0)
        depths = np.full((self.height, self.width), self.background)
        np.minimum.at(depths, (v[hits], u[hits]), 1 / weights[:, hits].sum(axis=0))
        return depths

    def points(self, depths: Floats) -> Floats:
        """Returns an image's points in the optical frame, (height, width, 3)."""
        v, u = np.mgrid[: self.height, : self.width]
        return np.asarray(self._rays(u, v) * depths[..., None])

    def _rays(self, u: Ints, v: Ints) -> Floats:
        x, y = (u - self.center[0]) / self.focal, (v - self.center[1]) / self.focal
        return np.stack([x, y, np.ones(u.shape)], axis=-1)
