"""A simulated depth camera. Embree casts its rays, so it shares no geometry with the kernel."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vertex_ray_collision import Mesh, Robot
from vertex_ray_collision.geometry.poses import apply, from_rpy, inverse

Placed = tuple[Mesh, np.ndarray]

# The floor, a table that the robot stands on, and a wall behind it.
TABLE: Placed = Mesh.box((1.8, 1.8, 0.05)), from_rpy((0.2, 0, -0.1))
ROOM: list[Placed] = [
    TABLE,
    (Mesh.box((8, 8, 0.1)), from_rpy((0, 0, -0.85))),
    (Mesh.box((0.1, 8, 4)), from_rpy((-1.4, 0, 1))),
]


def look_at(eye: Any, target: Any) -> np.ndarray:
    """World from an optical frame: x to the right, y down and z ahead."""
    ahead = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(ahead, (0, 0, 1))
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(ahead, right), ahead, eye])
    return pose


def pinhole_rays(width: int, height: int, focal: float) -> np.ndarray:
    """Each pixel's point at a depth of 1, (height, width, 3)."""
    v, u = np.mgrid[:height, :width]
    x, y = (u - (width - 1) / 2) / focal, (v - (height - 1) / 2) / focal
    return np.stack([x, y, np.ones_like(x)], axis=-1).astype(np.float32)


def placed_links(robot: Robot, q: Any) -> list[Placed]:
    poses = robot.link_poses(q)
    return [
        (element.mesh, poses[link] @ element.body_from_mesh)
        for link, elements in robot.elements.items()
        for element in elements
    ]


class Camera:
    """A pinhole camera with a field of view of 63 degrees across.

    `noise` is the standard deviation of a depth at 1 m, which grows with the depth's square. Of the
    pixels on both sides of a depth edge, the share `flying` land anywhere between the surfaces.
    """

    def __init__(
        self, width: int = 640, height: int = 480, noise: float = 0.0015, flying: float = 0.5
    ) -> None:
        self.width, self.height = width, height
        self.focal = 525 * width / 640
        self._noise, self._flying = noise, flying
        self._random = np.random.default_rng(0)
        self.rays = pinhole_rays(width, height, self.focal)
        self._scenes: dict[Mesh, Any] = {}

    def render(
        self, pose: np.ndarray, bodies: Iterable[Placed], behind: np.ndarray | None = None
    ) -> np.ndarray:
        """True depths, infinite where nothing is hit. `behind` is a rendering to draw over."""
        depths = np.full((self.height, self.width), np.inf, np.float32)
        if behind is not None:
            depths[:] = behind
        for mesh, mesh_pose in bodies:
            mesh_from_camera = inverse(mesh_pose) @ pose
            window = self._window(apply(inverse(mesh_from_camera), mesh.vertices))
            rays = self.rays[window] @ mesh_from_camera[:3, :3].T.astype(np.float32)
            if rays.size:
                found = self._cast(mesh, mesh_from_camera[:3, 3], rays.reshape(-1, 3))
                depths[window] = np.minimum(depths[window], found.reshape(rays.shape[:2]))
        return depths

    def measure(self, depths: np.ndarray) -> np.ndarray:
        """The depths as the camera reports them; NaN where it has no return."""
        true = np.where(np.isfinite(depths), depths, np.float32("nan"))
        seen = true.copy()
        for axis, shift in ((0, 1), (0, -1), (1, 1), (1, -1)):
            step = np.roll(true, shift, axis) - true
            np.moveaxis(step, axis, 0)[0 if shift > 0 else -1] = 0  # the image does not wrap
            edge = np.flatnonzero(np.abs(step) > 0.03 * true * 640 / self.width)
            edge = edge[self._random.random(len(edge)) < self._flying]
            seen.flat[edge] = true.flat[edge] + step.flat[edge] * self._random.random(len(edge))
        return seen + self._random.standard_normal(seen.shape, np.float32) * self._noise * seen**2

    def points(self, depths: np.ndarray) -> np.ndarray:
        """What the camera reports of true depths, as points in its frame, (height, width, 3)."""
        return self.rays * self.measure(depths)[..., None]

    def _window(self, vertices: np.ndarray) -> tuple[slice, slice]:
        """The rows and columns in which a mesh may appear."""
        if vertices[:, 2].min() < 1e-3:
            return slice(None), slice(None)
        pixels = vertices[:, :2] / vertices[:, 2:] * self.focal + (self.width / 2, self.height / 2)
        left, top = np.maximum(pixels.min(axis=0) - 1, 0).astype(int)
        right, bottom = np.maximum(pixels.max(axis=0) + 2, 0).astype(int)
        return slice(top, bottom), slice(left, right)

    def _cast(self, mesh: Mesh, origin: np.ndarray, rays: np.ndarray) -> np.ndarray:
        from embreex import mesh_construction, rtcore_scene  # x86-64 only

        if mesh not in self._scenes:
            scene = self._scenes[mesh] = rtcore_scene.EmbreeScene()
            mesh_construction.TriangleMesh(scene, mesh.vertices[mesh.faces].astype(np.float32))
        origins = np.tile(origin.astype(np.float32), (len(rays), 1))
        found = self._scenes[mesh].run(origins, np.ascontiguousarray(rays), query="DISTANCE")
        return np.where(found < 1e6, found, np.inf)
