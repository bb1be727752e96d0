"""The obstacles that markers have given, each with the versions of it that are still loading."""

from collections.abc import Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import VertexRayError, explain
from ...robot.robot import Element
from ...scene.body import Role
from ...values import Floats
from ...wire.markers import Marker
from ...world.cause import Cause, Doubt
from ...world.framed_scene import FramedBody
from ..source import Context
from .geometry import Built, Recipe, recipe_of
from .pins import Pins

CARRIED = "carried"  # the namespace of the objects that a link holds
# Built at once, in under 1 ms a thousand: per marker, and per delivery. The rest load on the side.
_QUICK_TRIANGLES, _TRIANGLES_PER_DELIVERY = 4000, 12_000
_MOST_CAUSES = 20


class _Version(NamedTuple):
    """A marker. `since` is the steady time when the version before it went out of date."""

    marker: Marker
    frame_from_body: Floats
    recipe: Recipe
    since: int


@dataclass(eq=False, slots=True)
class Obstacle:
    """An obstacle. What is loaded stays checked while a new version loads, and if that fails.

    Attributes:
        marker: The newest marker, and `publisher` its sender.
        key: The geometry that `element` was built from.
        waiting: The newest version, if an earlier one is still loading.
        urgent: Whether the answer is unknown until the load is done, however quick it is.
    """

    marker: Marker
    publisher: str
    element: Element | None = None
    key: Hashable = None
    loading: tuple[_Version, Future[Built]] | None = None
    waiting: _Version | None = None
    urgent: bool = False


class Obstacles:
    """Keeps the scene up to date with the obstacles, which go by the name `ns/id`.

    Geometry that changes many times a second is checked version by version, each until the next
    is ready. Only when the checked one has been out of date for `tf_timeout` is that a cause.
    """

    def __init__(self, context: Context) -> None:
        self.by_name: dict[str, Obstacle] = {}
        self._context, self._pins = context, Pins(context)
        self._loading: dict[str, Obstacle] = {}
        self._errors: dict[str, str] = {}
        self._lifetimes: dict[str, int] = {}  # the elapsed time at which each one ends
        self._next_end: float = float("inf")
        self._budget = _TRIANGLES_PER_DELIVERY
        self._just_built: dict[Hashable, Built] = {}  # in this delivery, by key

    def add(self, name: str, marker: Marker, frame_from_body: Floats, publisher: str) -> None:
        """Add, move or replace an obstacle. A bad marker is a cause until it is replaced."""
        obstacle = self.by_name.get(name) or self.by_name.setdefault(name, Obstacle(marker, ""))
        obstacle.marker, obstacle.publisher = marker, publisher
        self._set_lifetime(name, marker.lifetime)
        was_in_error = self._errors.pop(name, None) is not None
        try:
            recipe = recipe_of(marker, self._context.settings)
            version = _Version(marker, frame_from_body, recipe, self._context.time.steady)
            self._change(name, obstacle, version, was_in_error)
        except VertexRayError as error:
            self._errors[name] = str(error)
            self._stop_loading(name, obstacle)

    def remove(self, name: str) -> None:
        """Remove an obstacle that is there."""
        self._stop_loading(name, self.by_name.pop(name))
        self._errors.pop(name, None)
        self._lifetimes.pop(name, None)
        self._pins.forget(_subject(name))
        self._context.scene.remove(_subject(name))

    def update(self, expire: bool) -> None:
        """Take in finished loads and, if `expire`, remove what has outlived its lifetime."""
        self._budget, self._just_built = _TRIANGLES_PER_DELIVERY, {}
        for name, obstacle in list(self._loading.items()):
            if obstacle.loading and obstacle.loading[1].done():
                self._finish(name, obstacle, *obstacle.loading)
        self._pins.update()
        if expire and (elapsed := self._context.time.elapsed) > self._next_end:
            for name in [name for name, end in self._lifetimes.items() if elapsed > end]:
                self.remove(name)
            self._next_end = min(self._lifetimes.values(), default=float("inf"))

    def causes(self) -> list[Cause]:
        """Return a cause for each obstacle that is missing or out of date."""
        fix = "Send it again corrected, or delete it"
        causes = [
            Cause(Doubt.REFUSED, _subject(n), f"refused: {text}. {fix}")
            for n, text in self._errors.items()
        ]
        causes += [
            Cause(Doubt.MISSING, subject, reason) for subject, reason in self._pins.errors.items()
        ]
        overdue = self._context.time.steady - self._context.timeout
        for name, obstacle in self._loading.items():
            if obstacle.urgent or (obstacle.loading and obstacle.loading[0].since < overdue):
                causes.append(Cause(Doubt.LOADING, _subject(name), "still loading"))
        if (more := len(causes) - _MOST_CAUSES) > 0:
            causes[_MOST_CAUSES:] = [
                Cause(Doubt.LOADING, "obstacles", f"{more} more are refused or loading")
            ]
        return causes

    def _change(self, name: str, obstacle: Obstacle, version: _Version, urgent: bool) -> None:
        key, build, cost = version.recipe
        if key == obstacle.key and obstacle.element:
            self._put(name, version, obstacle.element)
            if cost is not None:  # else the file may have been rewritten, so it is looked at again
                self._stop_loading(name, obstacle)
                return
        elif key in self._just_built or (
            cost is not None and cost <= min(self._budget, _QUICK_TRIANGLES)
        ):
            if key not in self._just_built:
                self._just_built[key] = build()
                self._budget -= cost or 0
            self._stop_loading(name, obstacle)
            self._take(name, obstacle, version, self._just_built[key])
            return
        urgent |= obstacle.element is None or (cost is None and key != obstacle.key)
        if obstacle.loading and obstacle.loading[0].recipe.key == key:
            loading, load = obstacle.loading
            obstacle.loading, obstacle.waiting = (version._replace(since=loading.since), load), None
        elif obstacle.loading and None not in (cost, obstacle.loading[0].recipe.cost):
            obstacle.waiting = version._replace(since=(obstacle.waiting or version).since)
        else:
            urgent |= obstacle.loading is not None
            self._stop_loading(name, obstacle)
            self._start_loading(name, obstacle, version)
        obstacle.urgent |= urgent

    def _start_loading(self, name: str, obstacle: Obstacle, version: _Version) -> None:
        obstacle.loading = version, self._context.loader.submit(version.recipe.build)
        self._loading[name] = obstacle

    def _stop_loading(self, name: str, obstacle: Obstacle) -> None:
        if obstacle.loading:
            obstacle.loading[1].cancel()
            del self._loading[name]
        obstacle.loading, obstacle.waiting, obstacle.urgent = None, None, False

    def _finish(
        self, name: str, obstacle: Obstacle, version: _Version, load: Future[Built]
    ) -> None:
        waiting, error = obstacle.waiting, load.exception()
        self._stop_loading(name, obstacle)
        if error is None:
            self._take(name, obstacle, version, load.result())
        elif waiting is None:
            self._errors[name] = explain(error)
        if waiting:
            self._start_loading(name, obstacle, waiting)
            obstacle.urgent = error is not None

    def _take(self, name: str, obstacle: Obstacle, version: _Version, built: Built) -> None:
        element, warnings = built
        if obstacle.element is None or element.mesh is not obstacle.element.mesh:
            obstacle.element = element
            for text in warnings:
                self._context.warn(text)
        obstacle.key = version.recipe.key
        self._put(name, version, obstacle.element)

    def _put(self, name: str, version: _Version, element: Element) -> None:
        marker, carried = version.marker, version.marker.ns == CARRIED
        body = FramedBody(
            name,
            (element,),
            Role.CARRIED if carried else Role.OBSTACLE,
            touch_links=frozenset(marker.text.replace(",", " ").split() if carried else ()),
            frame=marker.frame.removeprefix("/"),
            frame_from_body=version.frame_from_body,
        )
        self._pins.put(_subject(name), body, 0 if carried or marker.frame_locked else marker.stamp)

    def _set_lifetime(self, name: str, lifetime: int) -> None:
        if lifetime > 0:
            self._lifetimes[name] = self._context.time.elapsed + lifetime
            self._next_end = min(self._next_end, self._lifetimes[name])
        else:
            self._lifetimes.pop(name, None)


def _subject(name: str) -> str:
    return f"obstacle '{name}'"
