"""The obstacles that arrive as markers while the node runs."""

import hashlib
import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from .. import limits
from ..errors import VertexRayError, explain
from ..geometry import poses, resources, sources
from ..geometry.formats import isolated
from ..geometry.mesh import Mesh
from ..geometry.poses import IDENTITY
from ..geometry.sources import MeshFile, Primitive
from ..robot.robot import Element
from ..values import Floats
from ..wire import markers
from ..wire.markers import Action, Kind, Marker

CARRIED = "carried"  # the namespace of objects that a link holds
_MOST_WAITING = 1000  # messages
_BUSY_SECONDS = 0.02  # per tick, after which no further message is begun
_QUICK_SECONDS = 0.003  # per tick, for small shapes built at once; the rest load on the side
_QUICK_POINTS = 3000
_TYPES = "CUBE, SPHERE, CYLINDER, MESH_RESOURCE or TRIANGLE_LIST"


@dataclass(eq=False)
class Obstacle:
    """What is loaded stays, and is checked, while its replacement loads or after it is refused."""

    ns: str
    element: Element | None = None
    geometry: Hashable = None  # what `element` was made from
    frame: str = ""
    frame_from_body: Floats = field(default_factory=lambda: IDENTITY)
    loading: tuple[Hashable, Future[Element]] | None = None
    refusal: str = ""
    lifetime: int = 0
    since: int = 0


class Obstacles:
    """By name, `ns/id`. Whoever reads them resets `changed`."""

    def __init__(
        self, loader: Executor, package_paths: tuple[str, ...], warn: Callable[[str], None]
    ) -> None:
        self.by_name: dict[str, Obstacle] = {}
        self.loss = ""  # why some obstacle may be missing from `by_name`
        self.changed = False
        self.waiting: deque[bytes] = deque()
        self._loader, self._package_paths, self._warn = loader, package_paths, warn

    def receive(self, messages: Iterable[bytes], now: int) -> None:
        """Applies MarkerArrays for a short while, and leaves the rest `waiting` for later calls."""
        for message in messages:
            if len(self.waiting) == _MOST_WAITING:
                self.waiting.popleft()  # the oldest, so that any DELETEALL to come makes up for it
                self.loss = "messages on ~/obstacles came too fast, and some were dropped"
            self.waiting.append(message)
        start = time.perf_counter()
        while self.waiting and time.perf_counter() < start + _BUSY_SECONDS:
            self.changed = True
            try:
                self._apply(markers.decode(self.waiting.popleft()), now, start + _QUICK_SECONDS)
            except Exception as error:  # whatever it was, an obstacle may have been lost with it
                self.loss = f"a message on ~/obstacles could not be read ({explain(error)})"

    def _apply(self, received: list[Marker], now: int, deadline: float) -> None:
        with np.errstate(all="ignore"):  # a bad pose is refused below
            placed = poses.from_quaternions(np.array([m.pose for m in received]).reshape(-1, 7))
        deleted: dict[str, Obstacle] = {}  # DELETEALL and then the same again loads nothing
        for marker, pose in zip(received, placed, strict=True):
            name = f"{marker.ns}/{marker.id}"
            if marker.action == Action.DELETEALL:
                for other in [n for n, o in self.by_name.items() if marker.ns in ("", o.ns)]:
                    deleted[other] = self.by_name.pop(other)
                self.loss = self.loss if marker.ns else ""
            elif marker.action == Action.DELETE:
                if name in self.by_name:
                    deleted[name] = self.by_name.pop(name)
            elif name in self.by_name or len(self.by_name) < limits.BODIES:
                obstacle = self.by_name.get(name) or deleted.pop(name, None) or Obstacle(marker.ns)
                self.by_name[name] = obstacle
                obstacle.lifetime, obstacle.since, obstacle.refusal = marker.lifetime, now, ""
                try:
                    self._update(obstacle, marker, pose, time.perf_counter() < deadline)
                except VertexRayError as error:
                    obstacle.refusal = str(error)
                    _cancel(obstacle)
            else:
                self.loss = f"obstacles past the limit of {limits.BODIES:,} were dropped"
        for obstacle in deleted.values():
            _cancel(obstacle)

    def refresh(self, now: int) -> None:
        """Takes in finished loads and drops what has outlived its lifetime."""
        for name, obstacle in list(self.by_name.items()):
            obstacle.since = min(obstacle.since, now) or now  # the clock jumped back, or began
            if 0 < obstacle.lifetime < now - obstacle.since:
                _cancel(self.by_name.pop(name))
                self.changed = True
            elif obstacle.loading and obstacle.loading[1].done():
                (geometry, load), obstacle.loading, self.changed = obstacle.loading, None, True
                if error := load.exception():
                    obstacle.refusal = explain(error)
                else:
                    obstacle.element, obstacle.geometry = load.result(), geometry

    def _update(self, obstacle: Obstacle, marker: Marker, pose: Floats, has_time: bool) -> None:
        if marker.action != Action.ADD:
            raise VertexRayError(f"unknown action {marker.action}; use ADD, DELETE or DELETEALL")
        if not marker.frame.removeprefix("/"):
            raise VertexRayError("its header.frame_id is empty; name the frame that it is in")
        if not math.hypot(*marker.pose, *marker.scale) <= limits.COORDINATE:
            raise VertexRayError("its pose or scale holds NaN or an infinite or huge number")
        if max(map(abs, marker.pose[3:])) < 1e-6:
            raise VertexRayError("its orientation is zero; set w to 1")
        geometry, build = self._geometry(marker)
        obstacle.frame = marker.frame.removeprefix("/")
        obstacle.frame_from_body = pose
        if obstacle.loading and obstacle.loading[0] == geometry:
            return
        _cancel(obstacle)
        if geometry == obstacle.geometry:
            return
        if has_time and marker.kind != Kind.MESH_RESOURCE and len(marker.points) <= _QUICK_POINTS:
            obstacle.element, obstacle.geometry = build(), geometry
        else:
            obstacle.loading = geometry, self._loader.submit(build)

    def _geometry(self, marker: Marker) -> tuple[Hashable, Callable[[], Element]]:
        """A key that is equal for equal geometry, and how to build it."""
        x, y, z = scale = marker.scale
        round_or_box = marker.kind in (Kind.CUBE, Kind.SPHERE, Kind.CYLINDER)
        if not round_or_box and marker.kind not in (Kind.MESH_RESOURCE, Kind.TRIANGLE_LIST):
            raise VertexRayError(f"marker type {marker.kind} cannot be checked; use {_TYPES}")
        if (min(scale) if round_or_box else min(map(abs, scale))) <= 0:
            raise VertexRayError(f"its scale is {x:g} {y:g} {z:g}; set all three above 0")
        if marker.kind == Kind.TRIANGLE_LIST:
            if len(marker.points) == 0 or len(marker.points) % 3:
                raise VertexRayError(f"it has {len(marker.points)} points; give three a triangle")
            digest = hashlib.sha1(marker.points.data).digest()
            return (digest, scale), partial(_from_triangles, marker.points, scale)
        if marker.kind == Kind.MESH_RESOURCE:
            path = resources.resolve(marker.mesh_resource, self._package_paths)
            file = MeshFile(marker.mesh_resource, path, scale)
            return (file, resources.fingerprint(path)), partial(self._load, file)
        if marker.kind == Kind.CUBE:
            shape = Primitive("box", scale)
        elif marker.kind == Kind.SPHERE:
            shape = Primitive("sphere", (x / 2,), (1.0, y / x, z / x))
        else:
            shape = Primitive("cylinder", (x / 2, z), (1.0, y / x, 1.0))
        return shape, partial(self._load, shape)

    def _load(self, source: sources.Source) -> Element:
        mesh = sources.load(source, isolated.read)
        for doubt in sources.doubts(source, mesh):
            self._warn(doubt)
        return Element(mesh, IDENTITY, str(source))


def _from_triangles(points: Floats, scale: tuple[float, ...]) -> Element:
    with np.errstate(all="ignore"):  # Mesh refuses what is not finite
        mesh = Mesh(points * scale, np.arange(len(points)).reshape(-1, 3))
    return Element(mesh, IDENTITY, "triangle list")


def _cancel(obstacle: Obstacle) -> None:
    if obstacle.loading:
        obstacle.loading[1].cancel()
    obstacle.loading = None
