"""The peers, each set up on a workload's own pairs and used in the fastest ways known to us."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from vertex_ray_collision import Mesh, Robot, Scene

from . import robots
from .workload import Workload


def coal_model(mesh: Mesh) -> Any:
    model = coal.BVHModelOBBRSS()
    model.beginModel(len(mesh.faces), len(mesh.vertices))
    model.addVertices(np.array(mesh.vertices))
    model.addTriangles(mesh.faces.astype(np.int64))
    model.endModel()
    model.computeLocalAABB()
    return model


def coal_pose(pose: np.ndarray) -> Any:
    return coal.Transform3s(pose[:3, :3].copy(), pose[:3, 3].copy())


def pinocchio_q(model: Any, robot: Robot, q: np.ndarray) -> np.ndarray:
    """Pinocchio has its own order, keeps mimic joints, and gives endless joints as cos and sin."""
    values = dict(zip(robot.joint_names, q, strict=True))
    joints = {joint.name: joint for joint in robot.description.joints}

    def value(name: str) -> float:
        if mimic := joints[name].mimic:
            return value(mimic.source) * mimic.multiplier + mimic.offset
        return values.get(name, 0.0)

    result = pin.neutral(model)
    for name, joint in list(zip(model.names, model.joints, strict=True))[1:]:
        if joint.nq == 1:
            result[joint.idx_q] = value(name)
        elif joint.nq == 2:
            result[joint.idx_q : joint.idx_q + 2] = np.cos(value(name)), np.sin(value(name))
    return result


def load_in_pinocchio(path: Path) -> tuple[Any, Any, list[str]]:
    """Return a robot's model, its collision geometry, and the link of each shape in that."""
    urdf = str(path)
    model = pin.buildModelFromUrdf(urdf)
    geometry = pin.buildGeomFromUrdf(model, urdf, pin.COLLISION, package_dirs=[str(robots.SHARE)])
    return model, geometry, [model.frames[o.parentFrame].name for o in geometry.geometryObjects]


def add_pairs(geometry: Any, bodies: list[str], scene: Scene) -> list[tuple[int, int]]:
    """Make Pinocchio check the scene's pairs, and return them. `bodies` names each shape's body."""
    wanted = {frozenset(pair) for pair in scene.pairs}
    pairs = [
        (i, j)
        for j, second in enumerate(bodies)
        for i, first in enumerate(bodies[:j])
        if frozenset((first, second)) in wanted
    ]
    for pair in pairs:
        geometry.addCollisionPair(pin.CollisionPair(*pair))
    return pairs


class Pinocchio:
    """Pinocchio with Coal: its own loader, its own kinematics, and exact primitives."""

    def __init__(self, work: Workload) -> None:
        model, self.geometry, self.bodies = load_in_pinocchio(robots.URDFS[work.name])
        self.model = model
        exact = {"box": coal.Box, "cylinder": coal.Cylinder}
        for o in work.obstacles:
            shape = exact[o.primitive[0]](*o.primitive[1]) if o.primitive else coal_model(o.mesh)
            self.geometry.addGeometryObject(pin.GeometryObject(o.name, 0, pin.SE3(o.pose), shape))
            self.bodies.append(o.name)
        self.pairs = add_pairs(self.geometry, self.bodies, work.scene())
        self.shapes = [o.geometry for o in self.geometry.geometryObjects]
        for shape in self.shapes:
            shape.computeLocalAABB()
        self.data, self.state = model.createData(), self._new_state()
        self.qs = [pinocchio_q(model, work.robot, q) for q in work.qs]
        self._first, self._second = np.array(self.pairs).T
        low, high = (
            np.array([getattr(s.aabb_local, end) for s in self.shapes]) for end in ("min_", "max_")
        )
        self._centers, self._halves = (low + high) / 2, (high - low) / 2

    def _new_state(self) -> Any:
        return _verdicts_only(pin.GeometryData(self.geometry))

    def one_by_one(self, early_exit: bool) -> dict[str, Callable[[], Any]]:
        """One Python call per configuration. Reading the pairs out is not timed."""
        model, data, geometry, check = self.model, self.data, self.geometry, pin.computeCollisions
        self._managed = self._new_state()
        manager = pin.BroadPhaseManager_DynamicAABBTreeCollisionManager(
            model, geometry, self._managed
        )
        callback = pin.CollisionCallBackDefault(geometry, self._managed, early_exit)
        return {
            "Coal": lambda: [
                check(model, data, geometry, self.state, q, early_exit) for q in self.qs
            ],
            "Coal, broad phase": lambda: [
                check(model, data, manager, callback, q) for q in self.qs
            ],
        }

    def batched(self) -> dict[str, Callable[[], Any]]:
        """The whole array in one call, on one thread, with early exit."""
        pools = {
            "Coal, batch": pin.GeometryPool,
            "Coal, broad phase, batch": pin.BroadPhaseManagerPool_DynamicAABBTreeCollisionManager,
        }
        calls, columns = {}, np.array(self.qs).T
        for name, make_pool in pools.items():
            pool = make_pool(self.model, self.geometry, 1)
            _verdicts_only(pool.getGeometryData(0))
            calls[name] = partial(pin.computeCollisionsInParallel, 1, pool, columns, True)
        return calls

    def colliding_pairs(self, row: int) -> set[frozenset[str]]:
        pin.computeCollisions(self.model, self.data, self.geometry, self.state, self.qs[row], False)
        return {
            frozenset((self.bodies[i], self.bodies[j]))
            for (i, j), result in zip(self.pairs, self.state.collisionResults, strict=True)
            if result.isCollision()
        }

    def place(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Every shape's pose, and every pair's distance between world bounding boxes."""
        pin.updateGeometryPlacements(self.model, self.data, self.geometry, self.state, self.qs[row])
        poses = np.array([placement.homogeneous for placement in self.state.oMg])
        centers = (poses[:, :3, :3] @ self._centers[..., None])[..., 0] + poses[:, :3, 3]
        halves = (np.abs(poses[:, :3, :3]) @ self._halves[..., None])[..., 0]
        a, b = self._first, self._second
        gaps = np.maximum(np.abs(centers[a] - centers[b]) - halves[a] - halves[b], 0)
        return poses, np.linalg.norm(gaps, axis=1)

    def pair_distance(self, index: int) -> float:
        return float(pin.computeDistance(self.geometry, self.state, index).min_distance)

    def smallest_distance(self, row: int) -> float:
        return pruned_minimum(self.place(row)[1], self.pair_distance)


def _verdicts_only(state: Any) -> Any:
    for request in state.collisionRequests:
        request.enable_contact, request.distance_upper_bound = False, 0.0
    return state


def pruned_minimum(gaps: np.ndarray, distance: Callable[[int], float]) -> float:
    """Nearest boxes first, until they are farther apart than the best distance."""
    best = np.inf
    for index in np.argsort(gaps).tolist():
        if gaps[index] >= best:
            break
        best = min(best, distance(index))
    return best


class Fcl:
    """python-fcl on Pinocchio's shapes and kinematics, behind a vectorised bounding-box pass."""

    def __init__(self, source: Pinocchio) -> None:
        import fcl

        self._fcl, self._source, self._objects = fcl, source, []
        for shape in source.shapes:
            if isinstance(shape, coal.Box):
                own = fcl.Box(*(2 * shape.halfSide))
            elif isinstance(shape, coal.Sphere):
                own = fcl.Sphere(shape.radius)
            elif isinstance(shape, coal.Cylinder):
                own = fcl.Cylinder(shape.radius, 2 * shape.halfLength)
            else:
                faces = [[shape.tri_indices(t)[k] for k in range(3)] for t in range(shape.num_tris)]
                own = fcl.BVHModel()
                own.beginModel(shape.num_vertices, len(faces))
                own.addSubModel(shape.vertices(), np.array(faces))
                own.endModel()
            self._objects.append(fcl.CollisionObject(own))

    def _placer(self, row: int) -> tuple[Callable[[int], list[Any]], np.ndarray]:
        """Moves only the objects that a query reaches."""
        poses, gaps = self._source.place(row)
        moved = set()

        def objects(index: int) -> list[Any]:
            for i in self._source.pairs[index]:
                if i not in moved:
                    moved.add(i)
                    self._objects[i].setTransform(
                        self._fcl.Transform(poses[i, :3, :3], poses[i, :3, 3])
                    )
            return [self._objects[i] for i in self._source.pairs[index]]

        return objects, gaps

    def collides(self, row: int, early_exit: bool) -> bool:
        objects, gaps = self._placer(row)
        verdicts = (self._fcl.collide(*objects(i)) for i in np.flatnonzero(gaps == 0).tolist())
        return any(verdicts if early_exit else list(verdicts))

    def smallest_distance(self, row: int) -> float:
        objects, gaps = self._placer(row)
        return pruned_minimum(gaps, lambda index: self._fcl.distance(*objects(index)))
