"""Makes bodies of the things that sensors see move, so that they can be taken to go on."""

from collections.abc import Callable, Collection, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from ..geometry.poses import IDENTITY, apply
from ..robot.robot import Element
from ..scene.body import Body
from ..scene.snapshot import Snapshot
from ..sensing.arrivals import RIM, SPAN, Thing
from ..sensing.sensed import Sensed, sensors_of
from ..values import Floats
from .trends import PATIENCE

_FASTEST, _WOBBLE = 4.0, 0.05  # m/s and metres by which a thing's middle may shift


class _Track(NamedTuple):
    """A thing as it was last seen, and when."""

    thing: Thing
    time: float


class _Tracks:
    """One sensor's things, each under a name that it keeps from frame to frame.

    Attributes:
        known: The last frame.
    """

    def __init__(self, sensor: str) -> None:
        self._names = (f"thing {number} that {sensor} sees" for number in count(1))
        self.known: Sensed | None = None
        self.by_name: dict[str, _Track] = {}

    def update(self, known: Sensed, time: float) -> dict[str, _Track]:
        """Takes a frame, and returns the things that are in it."""
        self.known = known
        known.guarded.set()
        before = {name: it for name, it in self.by_name.items() if 0 <= time - it.time < PATIENCE}
        tracks = (_Track(thing, time) for thing in known.arrivals.things)
        seen = {_take_match(before, track) or next(self._names): track for track in tracks}
        self.by_name = before | seen
        return seen


class Sighted:
    """Each such body follows the pair rules of its sensor."""

    def __init__(self) -> None:
        self._sensors: dict[str, _Tracks] = {}

    def update(
        self, scene: Snapshot, seen_at: Callable[[str], float]
    ) -> Iterator[tuple[str, Floats, float]]:
        """Yields the name, the middle and the time of each thing in the frames that are new."""
        before, self._sensors = self._sensors, {}
        for sensor, known in sensors_of(scene).items():
            self._sensors[sensor] = tracks = before.get(sensor) or _Tracks(sensor)
            if known is tracks.known or (pose := scene.pose(sensor)) is None:
                continue
            for name, (thing, time) in tracks.update(known, seen_at(sensor)).items():
                yield name, apply(pose, thing.middle[None])[0], time

    def added_to(self, scene: Snapshot, names: Collection[str]) -> Snapshot:
        """Returns the scene with those things that have one of these names."""
        builder = scene.edit()
        for sensor, tracks in self._sensors.items():
            for name, (thing, _) in tracks.by_name.items():
                if tracks.known and name in names:
                    padding = tracks.known.options.padding + RIM
                    body = Body(name, (Element(thing.cloud, IDENTITY),), padding=padding)
                    builder.put(body, scene.pose(sensor), like=[sensor])
        return builder.snapshot()


def _take_match(before: dict[str, _Track], track: _Track) -> str | None:
    """Removes the nearest of the earlier things that it can be, and returns its name."""
    middle = track.thing.middle
    ways = {name: float(np.linalg.norm(middle - it.thing.middle)) for name, it in before.items()}
    for name in sorted(ways, key=ways.__getitem__):
        if ways[name] <= _WOBBLE + _FASTEST * min(track.time - before[name].time, SPAN):
            del before[name]
            return name
    return None
