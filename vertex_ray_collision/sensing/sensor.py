"""A depth camera, lidar or scanner that keeps one obstacle of a scene up to date."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from .. import values
from ..errors import VertexRayError, VertexRayWarning, about
from ..geometry.cloud import Cloud, checked_points
from ..geometry.poses import IDENTITY, rigid
from ..robot.robot import Element
from ..scene.scene import Scene
from .fit import Fit
from .memory import Frame, Memory
from .options import SensorOptions
from .sensed import NO_FRAME


class Sensor:
    """Adds an obstacle to a scene and fills it with what a sensor sees and the scene lacks.

    Within the robot's reach, a point is forgotten only when a later frame sees its place free. The
    obstacle is empty until the first frame, and a Guard holds the robot till then.

    Args:
        scene: The scene to add the obstacle to.
        name: The obstacle's name.
        voxel: The edge in metres of the cells that points are thinned to. Each occupied cell is
            checked as a ball that covers it.
        self_filter: Points in a link, a carried object or an obstacle's mesh, or within this many
            metres of one, are taken for that body and left out.
        padding: The obstacle's padding in metres. The default, `self_filter + voxel`, reports what
            approaches the robot before the filter swallows it. A smaller one gets a warning.
        memory: How many seconds a point is kept after it was last seen, also within reach. Beyond
            that the default is 5. The clock stands still while the robot hides the point.
        min_points: How many points of one frame a cell needs to count as occupied.
        range: The farthest distance from the sensor in metres at which points are obstacles, or
            the nearest and the farthest.
        depth_scale: The metres in one unit of the points, if they are not in metres.
        shadow: How many metres behind its points a Guard keeps the robot out of, unless a sensor
            has seen them free.
        touch_links: The links that may come up to its points and pass them by 1 cm, such as a hand
            and its fingers. What lies between fingers that close is carried until they open.
        touch_speed: How fast a Guard lets those links close in, in m/s.
        max_speed: How fast what it sees may come at the robot, in m/s. A Guard then has the robot
            at rest, or moving away, before any of its points could arrive.
    """

    def __init__(
        self,
        scene: Scene,
        name: str,
        voxel: float = SensorOptions.voxel,
        self_filter: float = SensorOptions.self_filter,
        padding: float | None = None,
        memory: float | None = None,
        min_points: int = SensorOptions.min_points,
        *,
        range: float | Sequence[float] = math.inf,
        depth_scale: float | None = None,
        shadow: float = SensorOptions.shadow,
        touch_links: Sequence[str] = (),
        touch_speed: float = SensorOptions.touch_speed,
        max_speed: float | None = None,
    ) -> None:
        if not isinstance(scene, Scene):
            raise VertexRayError(f"expected a Scene; got {type(scene).__name__}")
        self._options = SensorOptions.checked(
            voxel=voxel,
            self_filter=self_filter,
            padding=padding,
            memory=memory,
            min_points=min_points,
            range=range,
            depth_scale=depth_scale,
            shadow=shadow,
            touch_links=touch_links,
            touch_speed=touch_speed,
            max_speed=max_speed,
        )
        for link in self._options.touch_links:
            values.choice(link, "touch link", scene.robot.link_names if scene.robot else ())
        self._scene = scene
        self._name = name
        self._memory = Memory(name, self._options)
        self._time: float | None = None
        self._warn(self._options.padding_warning())
        scene.add(name, self._memory.cloud, padding=self._options.padding)
        self.clear()
        for rule in self._options.touch_rules(name):
            scene.pad(*rule)

    @property
    def name(self) -> str:
        """The obstacle's name."""
        return self._name

    @property
    def padding(self) -> float:
        """The padding that the obstacle was given, in metres."""
        return self._options.padding

    @property
    def cloud(self) -> Cloud:
        """What is checked, in the world frame."""
        return self._memory.cloud

    @property
    def time(self) -> float | None:
        """The time of the last frame that was taken in, or None before the first."""
        return self._time

    @property
    def fit(self) -> Fit:
        """How well its returns have lately fitted the robot: their `error` and `through`."""
        return self._memory.fit

    def update(self, points: ArrayLike, pose: ArrayLike, time: float) -> None:
        """Take in one frame. The scene must stand as it did when the frame was taken.

        A frame that is blank, is frozen or contradicts the model is an error, since such a sensor
        proves nothing. After an error the obstacle is as it was.

        Args:
            points: The returns in the sensor's frame, in metres: (n, 3), or (height, width, 3) for
                an image, in which the fringe around the robot is then left out. A row of zeros,
                or with NaN or infinity, is a ray without a return.
            pose: World from sensor when the frame was taken, (4, 4).
            time: When the frame was taken, in seconds on any clock that does not run backwards.
        """
        with about(f"sensor '{self._name}'"):
            time = values.number(time, "time", -1e15, 1e15)
            elapsed = 0.0 if self._time is None else time - self._time
            if elapsed < 0:
                raise VertexRayError(
                    f"the frame is {-elapsed:g} s older than the last one; give frames in order, "
                    "or call clear() when the clock starts anew"
                )
            returns, scale = checked_points(points), self._options.depth_scale
            metres = returns * scale if scale else returns
            frame = Frame(metres, rigid(pose), self._scene.snapshot(), elapsed)
            memory = self._memory.after_frame(frame)
            self._show(memory, time)
        self._warn(memory.overflow_warning())

    def clear(self) -> None:
        """Forget all points, also those that the robot hides, and the time of the last frame."""
        self._show(Memory(self._name, self._options), None)

    def __repr__(self) -> str:
        return f"<Sensor '{self._name}': {len(self.cloud)} points>"

    def _show(self, memory: Memory, time: float | None) -> None:
        elements = (Element(memory.cloud, IDENTITY),)
        before, held = self._memory.held, memory.held
        with self._scene._editing() as builder:  # at once, for the scene's other threads
            body = builder.bodies[values.choice(self._name, "body", builder.bodies)]
            sensed = NO_FRAME if time is None else memory.sensed
            builder.put(replace(body, elements=elements, sensed=sensed), IDENTITY)
            for name in before.keys() - held.keys():
                if name in builder.bodies:
                    builder.remove(name)
            for name, body in held.items():
                if body is not before.get(name):
                    builder.put(body)
        self._memory = memory
        self._time = time

    def _warn(self, text: str | None) -> None:
        if text:
            warnings.warn(f"sensor '{self._name}': {text}", VertexRayWarning, stacklevel=3)
