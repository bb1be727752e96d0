"""Coal's judgement of where a guarded arm has been, with Pinocchio's loader and kinematics."""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pinocchio as pin

from vertex_ray_collision import Cloud, Mesh

from .guard_cell import Cell
from .peers import add_pairs, coal_model, load_in_pinocchio, pinocchio_q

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


class Judge:
    """The cell's pairs in Coal. Each ball of a cloud is the smallest octahedron around it."""

    def __init__(self, cell: Cell) -> None:
        self._model, links, bodies = _load(cell.arm.urdf)
        self._robot, self._geometry = cell.robot, pin.GeometryModel()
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
        # These arms have no endless joints, so Pinocchio's values are linear in ours.
        units = [pinocchio_q(self._model, self._robot, q) for q in np.eye(qs.shape[1])]
        places = qs @ np.array(units)
        return np.array(
            [pin.computeCollisions(self._model, data, manager, callback, q) for q in places]
        )

    def contacts(self, path: np.ndarray) -> int:
        """Returns at how many places a path touches, with further places in its long steps."""
        places = [path[0]]
        for start, end in pairwise(path):
            parts = int(np.abs(end - start).sum() / _LONGEST_GAP) + 1
            places += [start + (end - start) * (part + 1) / parts for part in range(parts)]
        return int(self.touching(np.array(places)).sum())
