"""How markers name their obstacles, and when two of them say the same."""

from collections.abc import Hashable

from ...wire.markers import Action, Marker
from ..shapes import digest


def name_of(marker: Marker) -> str:
    """Return the name of a marker's obstacle."""
    return f"{marker.ns}/{marker.id}"


def subject_of(name: str) -> str:
    """Return how a cause names an obstacle."""
    return f"obstacle '{name}'"


def concerns(marker: Marker, name: str) -> bool:
    """Return whether a marker adds or deletes the obstacle of this name."""
    if marker.action == Action.DELETEALL:
        return marker.ns in ("", name.rpartition("/")[0])
    return name == name_of(marker)


def content_of(marker: Marker) -> Hashable:
    """Return what is equal for markers that give the same obstacle in the same place."""
    points = digest(marker.points) if len(marker.points) else b""
    shape = marker.kind, marker.scale, marker.mesh_resource, points
    return marker.action, marker.frame, marker.pose, shape
