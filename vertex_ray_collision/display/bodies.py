"""The bodies' triangles and rays as markers, which RViz moves with their TF frames."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..geometry.mesh import Mesh
from ..robot.robot import Element
from ..scene.body import Body, Role
from ..scene.snapshot import Snapshot
from ..settings.parameters import Settings
from ..values import Floats
from ..wire.markers import Kind, Marker
from ..world.framed_scene import FramedBody, framed
from . import budget, layers, style, thinning

_OPACITY = 0.5  # the rays and hits are inside the bodies


class _Layers(NamedTuple):
    layer: float
    ray_layer: float
    ray_opacity: float


class _DrawnMesh(NamedTuple):
    """What is drawn of one mesh, in the mesh's frame."""

    triangles: Floats
    shades: Floats
    rays: Floats


class _Ball(NamedTuple):
    """A ball around one mesh. Its centre is in the body's frame, with 1 as a fourth number."""

    body: str
    centre: Floats
    radius: float

    @staticmethod
    def around(body: Body, element: Element) -> "_Ball":
        centre = element.body_from_mesh @ (*element.mesh.bounds.mean(axis=0), 1)
        return _Ball(body.name, centre, math.hypot(*element.mesh.size) / 2)


_ROBOT_LAYERS = _Layers(layers.ROBOT, layers.FRONT, 0.8)
_OBSTACLE_LAYERS = _Layers(layers.OBSTACLES, layers.OBSTACLE_RAYS, 0.45)


def _meshes(body: Body) -> list[tuple[Mesh, Floats]]:
    return [(e.mesh, e.body_from_mesh) for e in body.elements if isinstance(e.mesh, Mesh)]


class BodyDrawing:
    """Remembers the thinned meshes and their markers.

    Attributes:
        unit: A hundredth of the robot's size, in metres. Lines and text are sized by it.
        last_poses: Where each body was last seen, by name.
    """

    def __init__(self) -> None:
        self.unit = 0.01
        self.last_poses: dict[str, Floats] = {}
        self._seen: object = None  # while it stays, so does the next, which is slower to tell
        self._prepared_for: object = None
        self._robot: list[Body] = []
        self._balls: list[_Ball] = []
        self._thinned: dict[tuple[Any, ...], Floats] = {}
        self._shapes: list[list[_DrawnMesh]] = []  # per body and mesh
        self._drawn: dict[tuple[Any, ...], list[Marker]] = {}

    def markers(
        self, snapshot: Snapshot, frame: str, states: dict[str, str], settings: Settings
    ) -> list[Marker]:
        """Return the markers of all bodies. One without a pose stays where it was last seen."""
        if (seen := (snapshot.table, snapshot.options, settings)) != self._seen:
            self._prepare(snapshot, settings)
            self._seen = seen
        if (robot := snapshot.robot_bodies) != self._robot:
            self._balls = [_Ball.around(body, it) for body in robot for it in body.elements]
            self._robot = robot
        old, self._drawn = self._drawn, {}
        for i, body in enumerate(map(framed, snapshot.bodies)):
            pose = snapshot.pose(body.name)
            if pose is not None:
                self.last_poses[body.name] = pose
            elif body.name in self.last_poses:
                body = replace(body, frame=frame, frame_from_body=self.last_poses[body.name])
            else:
                continue
            state, known = states[body.name], pose is not None
            key = i, state, known, body.frame, body.frame_from_body.tobytes(), body.elements
            self._drawn[key] = old.get(key) or list(self._body(i, body, state, known))
        return [marker for own in self._drawn.values() for marker in own]

    def robot_balls(self) -> tuple[Floats, Floats]:
        """Return the centres and radii of balls around the robot's meshes, as last seen."""
        seen = [ball for ball in self._balls if ball.body in self.last_poses]
        if not seen:
            return np.zeros((1, 3)), np.zeros(1)
        poses = np.array([self.last_poses[ball.body] for ball in seen])
        centres = np.einsum("nij,nj->ni", poses[:, :3], [ball.centre for ball in seen])
        return centres, np.array([ball.radius for ball in seen])

    def _prepare(self, snapshot: Snapshot, settings: Settings) -> None:
        parts = [(body.name, body.role, [m for m, _ in _meshes(body)]) for body in snapshot.bodies]
        wanted = parts, snapshot.options, settings.marker_triangles, settings.marker_rays
        if wanted == self._prepared_for:
            return
        meshes = [mesh for _, _, own in parts for mesh in own]
        of_robot = [role is not Role.OBSTACLE for _, role, own in parts for _ in own]
        face_counts = [len(mesh.faces) for mesh in meshes]
        ray_counts = [len(mesh.vertices) for mesh in meshes]
        faces = budget.shares_by_group(face_counts, of_robot, settings.marker_triangles)
        rays = budget.shares_by_group(ray_counts, of_robot, settings.marker_rays)
        old, self._thinned = self._thinned, {}

        def thinned(draw: Any, mesh: Mesh, most: int, whole: int, *options: Any) -> Floats:
            if most == 0:
                return np.empty((0, 3))
            if most < whole:  # in steps, so that an obstacle more does not redraw all the others
                most = int(1.25 ** math.floor(math.log(most, 1.25)))
            key = draw, mesh, most, *options
            if key not in self._thinned:
                self._thinned[key] = old[key] if key in old else draw(mesh, *options, most)
            return self._thinned[key]

        def shape(mesh: Mesh, face_share: int, ray_share: int) -> _DrawnMesh:
            corners = thinned(thinning.triangles, mesh, face_share, len(mesh.faces))
            ends = thinned(thinning.rays, mesh, ray_share, len(mesh.vertices), snapshot.options)
            return _DrawnMesh(corners, style.shades(corners), ends)

        shapes = map(shape, meshes, faces, rays)
        self._shapes = [[next(shapes) for _ in own] for _, _, own in parts]
        links = [e.mesh.size for b in snapshot.bodies if b.role is Role.LINK for e in b.elements]
        self.unit = max(float(np.linalg.norm(links)), 0.1) / 100
        self.last_poses = {n: p for n, p in self.last_poses.items() if n in snapshot}
        self._prepared_for = wanted
        self._drawn = {}

    def _body(self, index: int, body: FramedBody, state: str, known: bool) -> Iterator[Marker]:
        color = style.body_color(body, state)
        drawn_in = _OBSTACLE_LAYERS if body.role is Role.OBSTACLE else _ROBOT_LAYERS
        for number, (mesh, body_from_mesh) in enumerate(_meshes(body)):
            triangles, shades, rays = self._shapes[index][number]
            pose = body.frame_from_body @ body_from_mesh
            own: dict[str, Any] = {
                "id": style.marker_id(f"{body.name} {number}"),
                "frame_locked": True,
                "text": body.name,
            }
            if len(triangles):
                row, points = layers.placed(triangles, pose, drawn_in.layer)
                shape = Marker(style.BODIES, 0, body.frame, Kind.TRIANGLE_LIST, points=points)
                yield shape._replace(pose=row, color=(*color, _OPACITY), shades=shades, **own)
            if len(rays) and known:
                row, points = layers.placed(rays, pose, drawn_in.ray_layer)
                width = self._ray_width(mesh, len(rays) // 2)
                pale = tuple(0.7 + 0.3 * part for part in color)
                lines = style.lines(
                    style.RAYS, body.frame, points, width, pale, drawn_in.ray_opacity
                )
                yield lines._replace(pose=row, **own)

    def _ray_width(self, mesh: Mesh, count: int) -> float:
        """Return a width that shows at the default zoom, but lets the body's colour through."""
        units = min(max(1.4 / math.sqrt(count), 0.25), 0.5)
        return min(units * self.unit, math.hypot(*mesh.size) / 40)
