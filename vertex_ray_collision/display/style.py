"""The markers' namespaces and colours, and their lines and text."""

import zlib

import numpy as np

from ..answers.verdict import CLEAR, COLLISION, UNKNOWN
from ..scene.body import Role
from ..values import Floats
from ..wire.markers import Kind, Marker
from ..world.framed_scene import FramedBody
from .layers import NEARLY_OPAQUE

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
Color = tuple[float, ...]
WHITE, YELLOW, RED, CYAN = (1.0, 1.0, 1.0), (1.0, 0.9, 0.1), (1.0, 0.1, 0.0), (0.1, 1.0, 1.0)
COLORS: dict[str, Color] = {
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
_LIGHT = np.array([0.3, -0.55, 0.78])
_SPACE = 0.5  # of the text's height; RViz takes the width of a space from `scale.x`


def body_color(body: FramedBody, state: str) -> Color:
    """Return the red, green and blue of a body in this state."""
    if body.color:
        return body.color if state in (CLEAR, NEAR) else COLORS[state]
    return (OBSTACLE_COLORS if body.role is Role.OBSTACLE else COLORS)[state]


def shades(corners: Floats) -> Floats:
    """Return a brightness per triangle, the same from both sides.

    RViz's own lighting darkens the far sides, which show through in patches on a see-through body.
    """
    a, b, c = corners[::3], corners[1::3], corners[2::3]
    normals = np.cross(b - a, c - a)
    facing = np.abs(normals @ _LIGHT) / (np.linalg.norm(normals, axis=1) + 1e-30)
    return np.asarray(0.55 + 0.45 * facing)


def marker_id(name: str) -> int:
    """Return an id that is the same for the same name, in every message and every run."""
    return zlib.crc32(name.encode(errors="replace")) >> 1


def lines(
    ns: str, frame: str, ends: Floats, width: float, color: Color, opacity: float = NEARLY_OPAQUE
) -> Marker:
    """Return lines between each two rows of `ends`, `width` metres wide."""
    scale = width, 0.0, 0.0
    return Marker(ns, 0, frame, Kind.LINE_LIST, scale=scale, color=(*color, opacity), points=ends)


def label(ns: str, frame: str, text: str, place: Floats, height: float, color: Color) -> Marker:
    """Return text that faces the viewer, centred on `place`, with lines `height` metres high."""
    pose = (*place.tolist(), 0.0, 0.0, 0.0, 1.0)
    marker = Marker(ns, 0, frame, Kind.TEXT_VIEW_FACING, pose=pose, text=text)
    return marker._replace(scale=(_SPACE * height, 0.0, height), color=(*color, 1.0))
