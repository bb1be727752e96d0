"""What the guard was asked, what it lets through and what limits it, as markers."""

import textwrap

import numpy as np

from ..answers.verdict import CLEAR
from ..control.cycle import Cycle, Observation, State
from ..control.safety_filter import FREE, LIMITED, STOPPED
from ..scene.snapshot import Snapshot
from ..values import Floats
from ..wire.markers import Kind, Marker
from .style import COLORS, NEAR, WHITE, label

ASKED, ALLOWED, LIMITS, STATE = "asked", "allowed", "limits", "state"
_COLORS = {
    FREE: (*COLORS[CLEAR], 1.0),
    LIMITED: (*COLORS[NEAR], 1.0),
    STOPPED: (1.0, 0.2, 0.2, 1.0),
}
_TEXT_HEIGHT, _TEXT_COLUMNS, _ROW_LINES = 0.07, 48, 2
_TEXT_DROP = 0.57  # metres under the base, below what stands around the robot
_AHEAD = 0.5  # seconds of motion that a line shows
_INSTANT = 1e-4  # seconds over which a velocity is measured
_LIMIT_RANGE = 0.3  # metres; a pair that limits a fast motion may still be far apart


def guard_markers(
    cycle: Cycle, observation: Observation, frame: str, name: str = "", row: int = 0
) -> list[Marker]:
    """Return a marker for each namespace that has something to show.

    One of several controllers has its name before its state, and its own row for that text.
    """
    shown = []

    def show(ns: str, kind: Kind, size: float, color: tuple[float, ...], points: Floats) -> None:
        if len(points):
            scale = (size, size, size)
            shown.append(Marker(ns, 0, frame, kind, scale=scale, color=color, points=points))

    scene, step = observation.scene, cycle.step
    color = _COLORS[cycle.summary]
    if scene is not None and step is not None and cycle.state is State.FOLLOWING:
        q = step.position
        show(ASKED, Kind.LINE_LIST, 0.006, (*WHITE, 0.8), _ways(scene, q, step.wanted))
        show(ALLOWED, Kind.LINE_LIST, 0.012, color, _ways(scene, q, step.velocity))
        if step.names:
            near = scene.distances(q, _LIMIT_RANGE, depths=False, beyond_padding=True)
            rows = [row for row, pair in enumerate(near.names) if pair in step.names]
            closest = near.points[rows].reshape(-1, 3)
            show(LIMITS, Kind.SPHERE_LIST, 0.025, _COLORS[STOPPED], closest)
    place = np.zeros(3) if scene is None else scene.base[:3, 3]
    text = f"{cycle.summary}: {cycle.reason}" if cycle.reason else cycle.summary
    if name:
        lines = textwrap.wrap(f"{name} {text}", _TEXT_COLUMNS, max_lines=_ROW_LINES)
    else:
        lines = textwrap.wrap(text, _TEXT_COLUMNS)
    below = place - (0, 0, _TEXT_DROP + _TEXT_HEIGHT * (row * _ROW_LINES + len(lines) / 2))
    return [*shown, label(STATE, frame, "\n".join(lines), below, _TEXT_HEIGHT, color[:3])]


def _ways(scene: Snapshot, q: Floats, velocity: Floats) -> Floats:
    """Return a line, as two rows, along the velocity of each link that ends the robot's tree."""
    assert scene.robot is not None
    kinematics = scene.robot.kinematics
    parents = {joint.parent for joint in scene.robot.description.joints}
    ends = [row for row, link in enumerate(kinematics.mounts) if link not in parents]
    now, later = (
        (scene.base @ kinematics.link_poses(q + velocity * time))[ends, :3, 3]
        for time in (0, _INSTANT)
    )
    ways = (later - now) * (_AHEAD / _INSTANT)
    moving = np.linalg.norm(ways, axis=1) > 1e-4
    return np.asarray(np.stack([now, now + ways], axis=1)[moving]).reshape(-1, 3)
