"""Coal's judgement of where a guarded arm has been, with Pinocchio's loader and kinematics."""

from typing import Any

import numpy as np
import pinocchio as pin

from vertex_ray_collision import Cloud, Mesh

from .guard_cell import FLANGES, TOOL, TOOL_POSE, Cell
from .peers import add_pairs, coal_model, load_in_pinocchio, pinocchio_q

_CORNERS = np.vstack([np.eye(3), -np.eye(3)])
_FACES = np.array([(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)])
# A ball reaches this far, in metres, beyond the octahedron that stands for it.
TOUCHING = 0.002 * (1 - 3**-0.5)


def _shape(geometry: Mesh | Cloud) -> Any:
    if isinstance(geometry, Mesh):
        return coal_model(geometry)
    corners = geometry.points[:, None] + geometry.radius * _CORNERS
    faces = _FACES + 6 * np.arange(len(corners))[:, None, None]
    return coal_model(Mesh(corners.reshape(-1, 3), faces.reshape(-1, 3), solid=False))


class Judge:
    """The cell's pairs in Coal. Each ball of a cloud is the largest octahedron inside it."""

    def __init__(self, cell: Cell) -> None:
        model, geometry, bodies = load_in_pinocchio(cell.name)
        self._robot, self._model, self._geometry = cell.scene.robot, model, geometry
        flange = model.frames[model.getFrameId(FLANGES[cell.name], pin.BODY)]
        carried = flange.placement * pin.SE3(TOOL_POSE)
        geometry.addGeometryObject(
            pin.GeometryObject("tool", flange.parentJoint, carried, _shape(TOOL))
        )
        for name, (shape, pose) in cell.obstacles.items():
            geometry.addGeometryObject(pin.GeometryObject(name, 0, pin.SE3(pose), _shape(shape)))
        add_pairs(geometry, [*bodies, "tool", *cell.obstacles], cell.scene)

    def within(self, qs: np.ndarray, distance: float) -> np.ndarray:
        """Returns whether any pair is within this many metres, for each row of joint values."""
        if len(qs) == 0:
            return np.zeros(0, bool)
        pool = pin.GeometryPool(self._model, self._geometry, 1)
        for request in pool.getGeometryData(0).collisionRequests:
            request.enable_contact = False
            request.security_margin = request.distance_upper_bound = distance
        columns = np.array([pinocchio_q(self._model, self._robot, q) for q in qs]).T
        return np.array(pin.computeCollisionsInParallel(1, pool, columns, True), bool).reshape(-1)
