"""Text as a marker."""

from ..values import Floats
from ..wire.markers import Kind, Marker

_SPACE = 0.5  # of the height; RViz takes the width of a space from `scale.x`


def label(
    ns: str, frame: str, text: str, place: Floats, height: float, color: tuple[float, ...]
) -> Marker:
    """Return text that faces the viewer, centred on `place`, with lines `height` metres high."""
    pose = (*place.tolist(), 0.0, 0.0, 0.0, 1.0)
    scale = (_SPACE * height, 0.0, height)
    return Marker(
        ns, 0, frame, Kind.TEXT_VIEW_FACING, pose=pose, scale=scale, color=color, text=text
    )
