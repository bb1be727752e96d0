"""Coal's judgement of where a guarded arm has been, with Pinocchio's loader and kinematics."""

from functools import cache
from itertools import pairwise
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from vertex_ray_collision import Cloud, Mesh, Robot

from .guard_cell import Cell
from .peers import add_pairs, coal_model, coal_pose, load_in_pinocchio, pinocchio_q

_CORNERS = np.vstack([np.eye(3), -np.eye(3)])
_FACES = np.array([(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])
_LONGEST_GAP = 0.02  # radians, summed over the joints, between two places that are judged
_load = cache(load_in_pinocchio)


def _shape(geometry: Mesh | Cloud) -> Any:
    if isinstance(geometry, Mesh):
        return coal_model(geometry)
    corners = geometry.points[:, None] + 3**0.5 * geometry.radius * _CORNERS
    faces = _FACES + 6 * np.arange(len(corners))[:, None, None]
    return coal_model(Mesh(corners.reshape(-1, 3), faces.reshape(-1, 3), solid=False))


def _units(model: pin.Model, robot: Robot) -> np.ndarray:
    """Returns the matrix from our joint values to Pinocchio's. No joint may be endless."""
    return np.array([pinocchio_q(model, robot, q) for q in np.eye(len(robot.joint_names))])


class Judge:
    """The cell's pairs in Coal. Each ball of a cloud is the smallest octahedron around it."""

    def __init__(self, cell: Cell) -> None:
        self._model, links, bodies = _load(cell.arm.urdf)
        self._units, self._geometry = _units(self._model, cell.robot), pin.GeometryModel()
        for link in links.geometryObjects:
            self._geometry.addGeometryObject(link)
        for name, (shape, pose) in cell.obstacles.items():
            obstacle = pin.GeometryObject(name, 0, pin.SE3(pose), _shape(shape))
            self._geometry.addGeometryObject(obstacle)
        add_pairs(self._geometry, [*bodies, *cell.obstacles], cell.scene)

    def touching(self, qs: np.ndarray) -> np.ndarray:
        """Returns whether any pair touches, for each row of joint values."""
        state, data = pin.GeometryData(self._geometry), self._model.createData()
        for request in state.collisionRequests:
            request.enable_contact, request.distance_upper_bound = False, 0.0
        manager = pin.BroadPhaseManager_DynamicAABBTreeCollisionManager(
            self._model, self._geometry, state
        )
        callback = pin.CollisionCallBackDefault(self._geometry, state, True)
        places = qs @ self._units
        return np.array(
            [pin.computeCollisions(self._model, data, manager, callback, q) for q in places]
        )

    def contacts(self, path: np.ndarray) -> int:
        """Returns at how many places a path touches."""
        return int(self.touching(_closely(path)).sum())


class Shapes:
    """One arm's collision shapes, as Pinocchio loads and places them."""

    def __init__(self, cell: Cell, base: np.ndarray) -> None:
        self._model, self._geometry, _ = _load(cell.arm.urdf)
        self._data, self._state = self._model.createData(), pin.GeometryData(self._geometry)
        self._base, self._units = base, _units(self._model, cell.robot)
        self.shapes = [it.geometry for it in self._geometry.geometryObjects]
        for shape in self.shapes:
            shape.computeLocalAABB()
        self._middles = np.array([[*shape.aabb_center, 1] for shape in self.shapes])
        self.radii = np.array([shape.aabb_radius for shape in self.shapes])

    def place(self, q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the shapes' poses, and the middles of the balls around them."""
        pin.updateGeometryPlacements(
            self._model, self._data, self._geometry, self._state, q @ self._units
        )
        poses = self._base @ np.array([pose.homogeneous for pose in self._state.oMg])
        return poses, np.einsum("nij,nj->ni", poses[:, :3], self._middles)


def contacts_between(first: Shapes, second: Shapes, path: np.ndarray, split: int) -> int:
    """Returns at how many places two arms touch. The second's joints begin at `split`."""
    request, count = coal.CollisionRequest(), 0
    request.enable_contact, request.distance_upper_bound = False, 0.0
    for q in _closely(path):
        (poses_a, middles_a), (poses_b, middles_b) = first.place(q[:split]), second.place(q[split:])
        apart = np.linalg.norm(middles_a[:, None] - middles_b, axis=2)
        count += any(
            coal.collide(
                *(first.shapes[a], coal_pose(poses_a[a]), second.shapes[b], coal_pose(poses_b[b])),
                *(request, coal.CollisionResult()),
            )
            for a, b in np.argwhere(apart < first.radii[:, None] + second.radii).tolist()
        )
    return count


def _closely(path: np.ndarray) -> np.ndarray:
    """Returns a path with further places in its long steps."""
    places = [path[0]]
    for start, end in pairwise(path):
        parts = int(np.abs(end - start).sum() / _LONGEST_GAP) + 1
        places += [start + (end - start) * (part + 1) / parts for part in range(parts)]
    return np.array(places)
