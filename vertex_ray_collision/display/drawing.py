"""A verdict as markers, in namespaces that can be switched off one by one."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry import poses
from ..geometry.cloud import Cloud
from ..geometry.mesh import Mesh
from ..monitor.framed_scene import FramedBody, framed
from ..monitor.verdict import CLEAR, COLLISION, UNKNOWN, Verdict
from ..scene.body import Body, Role
from ..scene.results import Hits, RayKind
from ..scene.snapshot import Snapshot
from ..settings.parameters import Settings
from ..values import Floats
from ..wire.markers import Kind, Marker
from . import clouds, sketch, way_out
from .labels import label

BODIES, CLOUDS, RAYS, HIT_RAYS, HIT_POINTS, WAY_OUT, NEAREST, LABELS = NAMESPACES = (
    "bodies",
    "clouds",
    "rays",
    "hit_rays",
    "hit_points",
    "way_out",
    "nearest",
    "labels",
)
NEAR = "near"
COLORS: dict[str, tuple[float, ...]] = {
    CLEAR: (0.3, 0.9, 0.5),
    NEAR: (1.0, 0.7, 0.15),
    COLLISION: (1.0, 0.0, 1.0),
    UNKNOWN: (0.6, 0.6, 0.6),
}
# Obstacles are paler, so that a link stands out from what it is in.
OBSTACLE_COLORS = COLORS | {
    CLEAR: (0.5, 0.75, 1.0),
    NEAR: (1.0, 0.9, 0.6),
    COLLISION: (1.0, 0.75, 0.95),
}
# One type throughout, as Humble's read_points_numpy requires.
HIT_POINT = np.dtype([(name, "<f4") for name in ("x", "y", "z", "distance", "body_a", "body_b")])
_LONGEST_HIT_RAY = 12  # hundredths of the robot's size, for edges, which can run far from the hit
_OPACITY = 0.5  # the rays and hits are inside the bodies
_MOST_LABELS = 6


def _pose_row(pose: Floats) -> tuple[float, ...]:
    return (*pose[:3, 3].tolist(), *poses.to_quaternion(pose).tolist())


def _color(body: FramedBody, state: str) -> tuple[float, ...]:
    if body.color:
        return body.color if state in (CLEAR, NEAR) else COLORS[state]
    return (OBSTACLE_COLORS if body.role is Role.OBSTACLE else COLORS)[state]


def _meshes(body: Body) -> list[tuple[Mesh, Floats]]:
    return [(e.mesh, e.body_from_mesh) for e in body.elements if isinstance(e.mesh, Mesh)]


def _id(name: str) -> int:
    """The same for the same name, in every message and every run."""
    return zlib.crc32(name.encode(errors="replace")) >> 1


class Drawing:
    """Remembers the thinned meshes, and where bodies were last seen."""

    def __init__(self) -> None:
        self._prepared_for: object = None
        self._sketches: dict[tuple[Any, ...], Floats] = {}
        self._shapes: list[list[tuple[Floats, Floats, Floats]]] = []  # triangles, shades, rays
        self._drawn: dict[tuple[Any, ...], list[Marker]] = {}
        self._thinned: dict[tuple[Cloud, int], Floats] = {}
        self._unit = 0.01  # a hundredth of the robot's size, in metres
        self._last_poses: dict[str, Floats] = {}

    def markers(self, verdict: Verdict, settings: Settings) -> list[Marker]:
        """All that should be on the screen. Unchanged shapes keep the same `points` object."""
        if (snapshot := verdict.snapshot) is None:
            return []
        self._prepare(snapshot, settings)
        usual, states = verdict.body_states()
        states = dict.fromkeys(snapshot.table, usual) | states
        nearest = None
        if verdict.state == CLEAR:
            nearest = snapshot.clearance(None, settings.clearance_limit)
            states.update(dict.fromkeys(nearest.names or (), NEAR))
        drawn = [
            *self._bodies(snapshot, verdict.frame, states),
            *self._clouds(snapshot, states, settings.marker_triangles // 2),
            *self._hits(verdict, settings.marker_rays),
        ]
        if len(arrows := way_out.arrows(verdict, 25 * self._unit)):
            drawn.append(self._lines(WAY_OUT, verdict.frame, arrows, 1.0, (0.1, 1.0, 1.0, 1.0)))
        lines = [f"{a} hits {b}" for a, b in verdict.colliding_pairs]
        if verdict.causes:
            lines.append(f"unknown: {verdict.causes[0].subject}")
        if nearest and nearest.names and nearest.points is not None:
            line = self._lines(NEAREST, verdict.frame, nearest.points, 0.6, (1.0, 1.0, 1.0, 1.0))
            text = f"{nearest.names[0]} to {nearest.names[1]}: {1e3 * nearest.distance:.0f} mm"
            drawn += [line, self._label(NEAREST, verdict, [text], COLORS[NEAR])._replace(id=1)]
        if lines:
            drawn.append(self._label(LABELS, verdict, lines, (1.0, 1.0, 1.0)))
        return _with_distinct_ids(drawn)

    def _prepare(self, snapshot: Snapshot, settings: Settings) -> None:
        parts = [(body.name, body.role, [m for m, _ in _meshes(body)]) for body in snapshot.bodies]
        wanted = parts, snapshot.options, settings.marker_triangles, settings.marker_rays
        if wanted == self._prepared_for:
            return
        meshes = [mesh for _, _, own in parts for mesh in own]
        faces = sketch.shares([len(mesh.faces) for mesh in meshes], settings.marker_triangles)
        rays = sketch.shares([len(mesh.vertices) for mesh in meshes], settings.marker_rays)
        old, self._sketches = self._sketches, {}

        def thinned(draw: Any, mesh: Mesh, most: int, whole: int, *options: Any) -> Floats:
            if most == 0:
                return np.empty((0, 3))
            if most < whole:  # in steps, so that an obstacle more does not redraw all the others
                most = int(1.25 ** math.floor(math.log(most, 1.25)))
            key = draw, mesh, most, *options
            if key not in self._sketches:
                self._sketches[key] = old[key] if key in old else draw(mesh, *options, most)
            return self._sketches[key]

        shapes = (
            (
                corners := thinned(sketch.triangles, mesh, face_share, len(mesh.faces)),
                sketch.shades(corners),
                thinned(sketch.rays, mesh, ray_share, len(mesh.vertices), snapshot.options),
            )
            for mesh, face_share, ray_share in zip(meshes, faces, rays, strict=True)
        )
        self._shapes = [[next(shapes) for _ in own] for _, _, own in parts]
        links = [e.mesh.size for b in snapshot.bodies if b.role is Role.LINK for e in b.elements]
        self._unit = max(float(np.linalg.norm(links)), 0.1) / 100
        self._last_poses = {n: p for n, p in self._last_poses.items() if n in snapshot}
        self._prepared_for, self._drawn = wanted, {}

    def _bodies(self, snapshot: Snapshot, frame: str, states: dict[str, str]) -> Iterator[Marker]:
        """RViz moves them with their frames; one without a pose stays where it was last seen."""
        old, self._drawn = self._drawn, {}
        for i, body in enumerate(map(framed, snapshot.bodies)):
            pose = snapshot.pose(body.name)
            if pose is not None:
                self._last_poses[body.name] = pose
            elif body.name in self._last_poses:
                body = replace(body, frame=frame, frame_from_body=self._last_poses[body.name])
            else:
                continue
            state, known = states[body.name], pose is not None
            key = i, state, known, body.frame, body.frame_from_body.tobytes(), body.elements
            self._drawn[key] = old.get(key) or list(self._body(i, body, state, known))
            yield from self._drawn[key]

    def _body(self, index: int, body: FramedBody, state: str, known: bool) -> Iterator[Marker]:
        color = _color(body, state)
        for number, (_, body_from_mesh) in enumerate(_meshes(body)):
            triangles, shades, rays = self._shapes[index][number]
            placed: dict[str, Any] = {
                "id": _id(f"{body.name} {number}"),
                "pose": _pose_row(body.frame_from_body @ body_from_mesh),
                "frame_locked": True,
                "text": body.name,
            }
            if len(triangles):
                shape = Marker(BODIES, 0, body.frame, Kind.TRIANGLE_LIST, points=triangles)
                yield shape._replace(color=(*color, _OPACITY), shades=shades, **placed)
            if len(rays) and known:
                faint = self._lines(RAYS, body.frame, rays, 0.2, (1.0, 1.0, 1.0, 0.4))
                yield faint._replace(**placed)

    def _clouds(self, snapshot: Snapshot, states: dict[str, str], most: int) -> Iterator[Marker]:
        """Only the hits show which points collide, so a cloud's colour says just if it is known."""
        found = [
            (framed(body), element.body_from_mesh, element.mesh)
            for body in snapshot.bodies
            for element in body.elements
            if isinstance(element.mesh, Cloud)
            and len(element.mesh)
            and body.name in self._last_poses
        ]
        old, self._thinned = self._thinned, {}
        counts = sketch.shares([len(cloud) for _, _, cloud in found], most)
        for (body, body_from_cloud, cloud), count in zip(found, counts, strict=True):
            if (points := old.get((cloud, count))) is None:
                pose = self._last_poses[body.name] @ body_from_cloud
                points = clouds.thinned(cloud, pose, self._robot_places(snapshot).mean(0), count)
            self._thinned[cloud, count] = points
            marker = Marker(CLOUDS, _id(body.name), body.frame, Kind.POINTS, points=points)
            yield marker._replace(
                pose=_pose_row(body.frame_from_body @ body_from_cloud),
                scale=(max(2 * cloud.radius, self._unit),) * 3,
                color=(*_color(body, UNKNOWN if states[body.name] == UNKNOWN else CLEAR), 1.0),
                frame_locked=True,
                text=body.name,
            )

    def _robot_places(self, snapshot: Snapshot | None) -> Floats:
        names = [body.name for body in snapshot.robot_bodies] if snapshot else []
        places = [self._last_poses[name][:3, 3] for name in names if name in self._last_poses]
        return np.array(places or [np.zeros(3)])

    def _hits(self, verdict: Verdict, most: int) -> Iterator[Marker]:
        hits = [contact.hits for contact in verdict.contacts if len(contact.hits)]
        if not hits:
            return
        counts = sketch.shares([len(of_pair) for of_pair in hits], max(most, len(hits)))
        rays = np.vstack(
            [self._ends(h)[:: math.ceil(len(h) / n)] for h, n in zip(hits, counts, strict=True)]
        )[:most]
        yield self._lines(HIT_RAYS, verdict.frame, rays.reshape(-1, 3), 0.45, (1.0, 0.9, 0.1, 1.0))
        dots = Marker(HIT_POINTS, 0, verdict.frame, Kind.SPHERE_LIST, points=rays[:, 1])
        yield dots._replace(scale=(2 * self._unit,) * 3, color=(1.0, 0.1, 0.0, 1.0))

    def _ends(self, hits: Hits) -> Floats:
        longest = np.where(hits.kinds == RayKind.EDGE, _LONGEST_HIT_RAY * self._unit, np.inf)
        share = np.minimum(longest / np.maximum(hits.distances, 1e-12), 1)[:, None]
        return np.stack([hits.points + (hits.origins - hits.points) * share, hits.points], axis=1)

    def _lines(
        self, ns: str, frame: str, ends: Floats, width: float, color: tuple[float, ...]
    ) -> Marker:
        scale = width * self._unit, 0.0, 0.0
        return Marker(ns, 0, frame, Kind.LINE_LIST, scale=scale, color=color, points=ends)

    def _label(
        self, ns: str, verdict: Verdict, lines: list[str], color: tuple[float, ...]
    ) -> Marker:
        """Text above the robot, where it hides nothing."""
        if len(lines) > _MOST_LABELS:
            lines = [*lines[: _MOST_LABELS - 1], f"and {len(lines) - _MOST_LABELS + 1} more"]
        places = self._robot_places(verdict.snapshot)
        x, y, _ = np.mean(places, axis=0).tolist()
        height = 7 * self._unit
        z = float(np.max(places, axis=0)[2]) + 30 * self._unit + height * len(lines) / 2
        return label(
            ns, verdict.frame, "\n".join(lines), np.array([x, y, z]), height, (*color, 1.0)
        )


def _with_distinct_ids(markers: list[Marker]) -> list[Marker]:
    distinct: dict[tuple[str, int], Marker] = {}
    for marker in markers:
        while (marker.ns, marker.id) in distinct:
            marker = marker._replace(id=(marker.id + 1) % (1 << 31))
        distinct[marker.ns, marker.id] = marker
    return list(distinct.values())


def hit_points(verdict: Verdict) -> NDArray[Any]:
    """Every hit as a HIT_POINT row. body_a cast the ray and body_b was hit."""
    rows = [np.empty((0, len(HIT_POINT.names or ())))]
    listed_bodies = verdict.snapshot.bodies if verdict.snapshot and verdict.contacts else []
    numbers = {body.name: number for number, body in enumerate(listed_bodies)}
    for contact in verdict.contacts:
        pair = [numbers[name] for name in contact.names]
        hits = contact.hits
        bodies = np.where(hits.from_a[:, None], pair, pair[::-1])
        rows.append(np.column_stack([hits.points, hits.distances, bodies]))
    return np.vstack(rows).astype("<f4").view(HIT_POINT).ravel()
