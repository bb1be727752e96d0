"""Makes bodies of the things that sensors see move, so that they can be taken to go on."""

from collections.abc import Callable, Collection, Iterator

from ..geometry.cloud import Cloud
from ..geometry.poses import IDENTITY, apply
from ..robot.robot import Element
from ..scene.body import Body
from ..scene.snapshot import Snapshot
from ..sensing.arrivals import RIM, Arrivals
from ..sensing.sensed import Sensed, sensors_of
from ..values import Floats


class Sighted:
    """Each such body follows the pair rules of its sensor."""

    def __init__(self) -> None:
        self._sensors: dict[str, tuple[Sensed, Arrivals]] = {}  # each with its last frame

    def update(
        self, scene: Snapshot, seen_at: Callable[[str], float]
    ) -> Iterator[tuple[str, Floats, float]]:
        """Yields the name, the middle and the time of each thing in the frames that are new."""
        before, self._sensors = self._sensors, {}
        for sensor, known in sensors_of(scene).items():
            last, arrivals = before.get(sensor) or (None, Arrivals())
            self._sensors[sensor] = known, arrivals
            cloud, pose = scene.body(sensor).elements[0].mesh, scene.pose(sensor)
            if known is last or known.view is None or pose is None or not isinstance(cloud, Cloud):
                continue
            for number in arrivals.update(cloud, known.view, seen_at(sensor)):
                _, middle, time = arrivals.things[number]
                yield _name(sensor, number), apply(pose, middle[None])[0], time

    def added_to(self, scene: Snapshot, names: Collection[str]) -> Snapshot:
        """Returns the scene with those things that have one of these names."""
        builder = scene.edit()
        for sensor, (known, arrivals) in self._sensors.items():
            for number, thing in arrivals.things.items():
                if (name := _name(sensor, number)) in names:
                    elements = (Element(Cloud(thing.points, known.options.radius), IDENTITY),)
                    body = Body(name, elements, padding=known.options.padding + RIM)
                    builder.put(body, scene.pose(sensor), like=[sensor])
        return builder.snapshot()


def _name(sensor: str, number: int) -> str:
    return f"thing {number} that {sensor} sees"
