"""The obstacles that markers have given, each with the versions of it that are still loading."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ...errors import VertexRayError
from ...geometry.cloud import unit_warnings
from ...scene.body import Role
from ...values import Floats
from ...wire.markers import Kind, Marker
from ...world.cause import Cause, Doubt
from ...world.changes import Change
from ...world.framed_scene import FramedBody
from ..loading import Loading
from ..shapes import QUICK, Shape
from ..source import Context
from .geometry import shape_of
from .names import subject_of
from .pins import Pins

CARRIED = "carried"  # the namespace of the objects that a link holds
_TRIANGLES_PER_DELIVERY = 3 * QUICK  # that are built at once; the rest load on the side
_MOST_CAUSES = 20


class _Version(NamedTuple):
    """One marker of an obstacle."""

    marker: Marker
    frame_from_body: Floats
    shape: Shape

    def built(self) -> "_Version":
        """Build the shape, or raise VertexRayError."""
        self.shape.build()
        if self.shape.error:
            raise VertexRayError(self.shape.error)
        return self

    def has_shape_of(self, other: "_Version") -> bool:
        """Return whether both have one shape, or name one file at one scale."""
        a, b = self.marker, other.marker
        is_file = a.kind == b.kind == Kind.MESH_RESOURCE
        same_file = is_file and (a.mesh_resource, a.scale) == (b.mesh_resource, b.scale)
        return same_file or self.shape is other.shape


@dataclass(eq=False, slots=True)
class _Obstacle:
    """An obstacle's newest version that was not refused, and the one that is in the scene."""

    newest: _Version | None = None
    checked: _Version | None = None


class Obstacles:
    """Turns markers into bodies, which go by the name `ns/id`.

    Geometry that changes many times a second is checked version by version, each until the next
    is ready. Only when the checked one has been out of date for `tf_timeout` is that a cause.

    Attributes:
        markers: The newest marker of each obstacle.
    """

    def __init__(self, context: Context) -> None:
        self.markers: dict[str, Marker] = {}
        self._context, self._pins = context, Pins(context)
        self._obstacles: dict[str, _Obstacle] = {}
        self._loads: dict[str, Loading[_Version]] = {}
        self._errors: dict[str, str] = {}  # until a later version is in the scene
        self._lifetimes: dict[str, int] = {}  # the elapsed time at which each one ends
        self._next_end: float = float("inf")
        self._budget = _TRIANGLES_PER_DELIVERY

    def add(self, name: str, marker: Marker, frame_from_body: Floats) -> None:
        """Add, move or replace an obstacle. A bad marker is a cause until it is replaced."""
        self.markers[name] = marker
        obstacle = self._obstacles.get(name) or self._obstacles.setdefault(name, _Obstacle())
        self._set_lifetime(name, marker.lifetime)
        try:
            version = _Version(marker, frame_from_body, shape_of(marker, self._context))
            if version.shape.cost <= min(self._budget, QUICK):
                self._budget -= version.shape.cost
                self._stop_loading(name)
                self._put(name, obstacle, version.built())
            else:
                self._load(name, obstacle, version)
            obstacle.newest = version
        except VertexRayError as error:
            self._errors[name] = str(error)
            self._stop_loading(name)

    def remove(self, name: str) -> None:
        """Remove an obstacle that is there."""
        del self.markers[name], self._obstacles[name]
        self._stop_loading(name)
        self._errors.pop(name, None)
        self._lifetimes.pop(name, None)
        self._pins.remove(subject_of(name))

    def update(self, expire: bool) -> list[Change]:
        """Take in finished loads and, if `expire`, remove what has outlived its lifetime."""
        self._budget = _TRIANGLES_PER_DELIVERY
        for name, loading in list(self._loads.items()):
            self._finish(name, self._obstacles[name], loading)
        if expire and (elapsed := self._context.time.elapsed) > self._next_end:
            for name in [name for name, end in self._lifetimes.items() if elapsed > end]:
                self.remove(name)
            self._next_end = min(self._lifetimes.values(), default=float("inf"))
        return self._pins.update()

    def causes(self) -> list[Cause]:
        """Return a cause for each obstacle that is missing or out of date."""
        fix = "Send it again corrected, or delete it"
        causes = [
            Cause(Doubt.REFUSED, subject_of(name), f"refused: {error}. {fix}")
            for name, error in self._errors.items()
            if name not in self._loads
        ]
        causes += [Cause(Doubt.MISSING, *error) for error in self._pins.errors.items()]
        overdue = (name for name in self._loads if self._is_overdue(name))
        causes += [Cause(Doubt.LOADING, subject_of(name), "still loading") for name in overdue]
        if (more := len(causes) - _MOST_CAUSES) > 0:
            reason = f"{more} more are refused or loading"
            causes[_MOST_CAUSES:] = [Cause(causes[_MOST_CAUSES].kind, "obstacles", reason)]
        return causes

    def _load(self, name: str, obstacle: _Obstacle, version: _Version) -> None:
        """Build a version in the loader. If its shape is in the scene already, move that now."""
        if (checked := obstacle.checked) and version.has_shape_of(checked):
            self._put(name, obstacle, version._replace(shape=checked.shape))
        is_file = version.marker.kind == Kind.MESH_RESOURCE
        if is_file and obstacle.newest and not version.has_shape_of(obstacle.newest):
            self._stop_loading(name)
        if name not in self._loads:
            self._loads[name] = Loading(self._context.loader, self._context.time)
        self._loads[name].request(partial(_Version.built, version))

    def _is_overdue(self, name: str) -> bool:
        newest, checked = self._obstacles[name].newest, self._obstacles[name].checked
        if newest is None or checked is None or name in self._errors:
            return True
        is_file = newest.marker.kind == Kind.MESH_RESOURCE
        is_other_file = is_file and not newest.has_shape_of(checked)
        return is_other_file or self._loads[name].delay > self._context.time.timeout

    def _stop_loading(self, name: str) -> None:
        if loading := self._loads.pop(name, None):
            loading.cancel()

    def _finish(self, name: str, obstacle: _Obstacle, loading: Loading[_Version]) -> None:
        if version := loading.take():
            if (newest := obstacle.newest) and newest.has_shape_of(version):
                version = newest._replace(shape=version.shape)
            self._warn_of_size(version, obstacle.checked)
            self._put(name, obstacle, version)
        if loading.error:
            self._errors[name] = loading.error
        if not loading.is_busy:
            del self._loads[name]

    def _warn_of_size(self, version: _Version, before: _Version | None) -> None:
        marker, mesh = version.marker, version.shape.build()[0].mesh
        is_new = before is None or before.shape.build()[0].mesh is not mesh
        if is_new and marker.kind == Kind.MESH_RESOURCE:
            for warning in unit_warnings(marker.mesh_resource, mesh):
                self._context.warn(warning)

    def _put(self, name: str, obstacle: _Obstacle, version: _Version) -> None:
        marker, carried = version.marker, version.marker.ns == CARRIED
        body = FramedBody(
            name,
            version.shape.build(),
            Role.CARRIED if carried else Role.OBSTACLE,
            touch_links=frozenset(marker.text.replace(",", " ").split() if carried else ()),
            frame=marker.frame.removeprefix("/"),
            frame_from_body=version.frame_from_body,
            stamp=marker.stamp,
        )
        obstacle.checked = version
        self._errors.pop(name, None)
        follows_frame = carried or marker.frame_locked
        self._pins.put(subject_of(name), body, 0 if follows_frame else marker.stamp)

    def _set_lifetime(self, name: str, lifetime: int) -> None:
        if lifetime > 0:
            self._lifetimes[name] = self._context.time.elapsed + lifetime
            self._next_end = min(self._next_end, self._lifetimes[name])
        else:
            self._lifetimes.pop(name, None)
