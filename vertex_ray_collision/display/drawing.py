"""A verdict as markers, in namespaces that can be switched off one by one."""

import math
from collections.abc import Iterator

import numpy as np

from ..answers.status import Measured
from ..answers.verdict import CLEAR, UNKNOWN, Verdict
from ..geometry.cloud import Cloud
from ..scene.results import Hits, RayKind
from ..scene.snapshot import Snapshot
from ..settings.parameters import Settings
from ..values import Floats
from ..wire.markers import Kind, Marker
from ..world.framed_scene import framed
from . import budget, layers, style, thinning, way_out
from .bodies import BodyDrawing
from .style import CLOUDS, HIT_POINTS, HIT_RAYS, LABELS, NEAR, NEAREST, WAY_OUT

_LONGEST_HIT_RAY = 12  # hundredths of the robot's size, for edges, which can run far from the hit
_HIT_SHARE = 0.25  # of `marker_rays`; hits crowd into one place, where more would be a blot
_MOST_LABELS = 6
_CLOUD_OPACITY = 0.35  # opaque points would hide the robot and the labels behind them


class Drawing:
    """Remembers the thinned meshes and clouds, and where bodies were last seen."""

    def __init__(self) -> None:
        self._bodies = BodyDrawing()
        self._thinned: dict[tuple[Cloud, int], Floats] = {}

    def markers(
        self, verdict: Verdict, settings: Settings, measured: Measured | None = None
    ) -> list[Marker]:
        """Return all that should be on the screen. Recent distances save measuring depths again."""
        if (snapshot := verdict.snapshot) is None:
            return []
        usual, states = verdict.body_states()
        states = dict.fromkeys(snapshot.table, usual) | states
        nearest = None
        if verdict.state == CLEAR:
            nearest = snapshot.clearance(None, settings.clearance_limit)
            states.update(dict.fromkeys(nearest.names or (), NEAR))
        drawn = self._bodies.markers(snapshot, verdict.frame, states, settings)
        drawn += self._clouds(snapshot, states, settings.marker_triangles // 2)
        drawn += self._hits(verdict, math.ceil(settings.marker_rays * _HIT_SHARE))
        unit = self._bodies.unit
        arrows = way_out.arrows(verdict, 25 * unit, measured)
        if len(arrows):
            drawn.append(style.lines(WAY_OUT, verdict.frame, arrows, 0.8 * unit, style.CYAN))
        lines = [f"{a} hits {b}" for a, b in verdict.colliding_pairs]
        if verdict.causes:
            lines.append(f"unknown: {verdict.causes[0].subject}")
        if nearest and nearest.names and nearest.points is not None:
            line = style.lines(NEAREST, verdict.frame, nearest.points, 0.6 * unit, style.WHITE)
            text = f"{nearest.names[0]} to {nearest.names[1]}: {1e3 * nearest.distance:.0f} mm"
            label = self._label(NEAREST, verdict, [text])
            drawn += [line, label._replace(id=1)]
        if lines:
            drawn.append(self._label(LABELS, verdict, lines))
        return _with_distinct_ids(drawn)

    def _clouds(self, snapshot: Snapshot, states: dict[str, str], most: int) -> Iterator[Marker]:
        """Yield a marker per cloud.

        Only the hits show which points collide, so a cloud's colour says just if it is known.
        """
        found = [
            (framed(body), element.body_from_mesh, element.mesh)
            for body in snapshot.bodies
            for element in body.elements
            if isinstance(element.mesh, Cloud)
            and len(element.mesh)
            and body.name in self._bodies.last_poses
        ]
        old, self._thinned = self._thinned, {}
        counts = budget.shares([len(cloud) for _, _, cloud in found], most)
        for (body, body_from_cloud, cloud), count in zip(found, counts, strict=True):
            if (points := old.get((cloud, count))) is None:
                pose = self._bodies.last_poses[body.name] @ body_from_cloud
                centres, _ = self._bodies.robot_balls()
                points = thinning.cloud_points(cloud, pose, centres.mean(axis=0), count)
            self._thinned[cloud, count] = points
            pose = body.frame_from_body @ body_from_cloud
            row, points = layers.placed(points, pose, layers.OBSTACLES)
            marker = Marker(CLOUDS, style.marker_id(body.name), body.frame, Kind.POINTS, pose=row)
            state = UNKNOWN if states[body.name] == UNKNOWN else CLEAR
            yield marker._replace(
                points=points,
                scale=(max(2 * cloud.radius, self._bodies.unit),) * 3,
                color=(*style.body_color(body, state), _CLOUD_OPACITY),
                frame_locked=True,
                text=body.name,
            )

    def _hits(self, verdict: Verdict, most: int) -> Iterator[Marker]:
        hits = [contact.hits for contact in verdict.contacts if len(contact.hits)]
        if not hits:
            return
        counts = budget.shares([len(of_pair) for of_pair in hits], max(most, len(hits)))
        steps = [math.ceil(len(of_pair) / n) for of_pair, n in zip(hits, counts, strict=True)]
        rays = self._ends(hits, steps)[:most]
        unit = self._bodies.unit
        yield style.lines(HIT_RAYS, verdict.frame, rays.reshape(-1, 3), 0.3 * unit, style.YELLOW)
        dots = Marker(HIT_POINTS, 0, verdict.frame, Kind.SPHERE_LIST, points=rays[:, 1])
        yield dots._replace(scale=(1.4 * unit,) * 3, color=(*style.RED, layers.NEARLY_OPAQUE))

    def _ends(self, hits: list[Hits], steps: list[int]) -> Floats:
        """Return the start and end of every step-th ray, (n, 2, 3). Long edges are cut short."""
        shown = (
            (it.origins[::step], it.points[::step], it.distances[::step], it.kinds[::step])
            for it, step in zip(hits, steps, strict=True)
        )
        origins, points, distances, kinds = map(np.concatenate, zip(*shown, strict=True))
        longest = np.where(kinds == RayKind.EDGE, _LONGEST_HIT_RAY * self._bodies.unit, np.inf)
        share = np.minimum(longest / np.maximum(distances, 1e-12), 1)[:, None]
        return np.stack([points + (origins - points) * share, points], axis=1)

    def _label(self, ns: str, verdict: Verdict, lines: list[str]) -> Marker:
        """Return text above the robot, where it hides nothing."""
        if len(lines) > _MOST_LABELS:
            lines = [*lines[: _MOST_LABELS - 1], f"and {len(lines) - _MOST_LABELS + 1} more"]
        centres, radii = self._bodies.robot_balls()
        height = 7 * self._bodies.unit
        place = centres.mean(axis=0)
        place[2] = (centres[:, 2] + radii).max() + height * (1 + len(lines) / 2)
        return style.label(ns, verdict.frame, "\n".join(lines), place, height, style.WHITE)


def _with_distinct_ids(markers: list[Marker]) -> list[Marker]:
    distinct: dict[tuple[str, int], Marker] = {}
    for marker in markers:
        while (marker.ns, marker.id) in distinct:
            marker = marker._replace(id=(marker.id + 1) % (1 << 31))
        distinct[marker.ns, marker.id] = marker
    return list(distinct.values())
