"""Keeps one sensor's obstacle up to date, a whole frame at a time."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...errors import VertexRayError, suggest
from ...geometry.cloud import Cloud
from ...geometry.poses import IDENTITY
from ...robot.robot import Element
from ...scene.body import Body
from ...sensing.memory import Frame, Memory
from ...sensing.options import USUAL_MEMORY
from ...settings.sensors import SensorSettings
from ...tf.paths import NoPose
from ...wire.cdr import SECOND
from ...world.cause import Cause, Doubt
from ...world.changes import Change, Put
from ...world.framed_scene import FramedBody
from ..loading import Loading
from ..source import Context
from ..stream import Stream
from .frames import CLOCK_FIX, FrameQueue, SensorFrame
from .viewpoint import Viewpoint, Viewpoints

_WARNING_PERIOD = 60 * SECOND
_LEAST_HORIZON = 1.0  # metres from the robot, within which a full memory may drop nothing


def sensor_body(sensor: SensorSettings, cloud: Cloud, frame: str) -> FramedBody:
    """Return a sensor's obstacle."""
    element = Element(cloud, IDENTITY, f"sensor on {sensor.topic}")
    return FramedBody(sensor.name, (element,), padding=sensor.options.padding, frame=frame)


class _Known(NamedTuple):
    """A sensor's memory, and the frame that it ends with.

    Attributes:
        anchor: The TF frame that the memory is in.
        with_urdf: Whether the filter knew the URDF's links.
        checksum: Of the frame's data, if that must change.
    """

    memory: Memory
    anchor: str
    with_urdf: bool
    stamp: int
    arrival: int
    checksum: int | None


class Feed:
    """Prepares one frame at a time beside the ticks. The last good one stays checked meanwhile."""

    def __init__(
        self, context: Context, sensor: SensorSettings, streams: Mapping[str, Stream]
    ) -> None:
        self.sensor = sensor
        self.frames = FrameQueue(context, sensor, streams)
        self._context = context
        self._viewpoints = Viewpoints(context, sensor)
        self._known: _Known | None = None
        self._loading = Loading[_Known](context.loader, context.time)
        self._begun: SensorFrame | None = None
        self._held: dict[str, Body] = {}  # what the touch links carry in the scene
        self._delay = ""  # why the frames that are waiting could not be begun
        self._next_warning = 0
        self._warned_of_origin = False
        self._incomplete_until = -1  # the elapsed time until which dropped points may matter

    def update(self) -> Iterator[Change]:
        """Give a frame that is ready, and begin the newest one that TF can place."""
        yield from self._finish()
        scene, label = self._context.scene, self.sensor.label
        body = None if self._known else scene.body_of(label)
        if body and body.frame != scene.fixed_frame:
            yield Put(label, sensor_body(self.sensor, Cloud([]), scene.fixed_frame))
        if self._begun is None and self.frames.waiting:
            self._begin()
            yield from self._finish()

    def forget(self) -> None:
        """Start anew with the next frame. The answer is unknown until that is in the scene."""
        self._known = self._begun = None
        self._loading.cancel()

    def cause(self) -> Cause | None:
        """Return why the obstacle may be missing, old or in doubt, if it may."""
        frames, known, time = self.frames, self._known, self._context.time
        if error := frames.error() or self._unknown_touch_link():
            kind, reason = Doubt.REFUSED, error
        elif time.elapsed <= self._incomplete_until:
            kind = Doubt.LOST
            reason = "its memory is too full to hold what is near the robot; raise its voxel"
        elif not (known and frames.is_fresh(known.stamp, known.arrival)):
            kind, reason = Doubt.STALE, self._why_stale()
        elif self._context.scene.robot and not known.with_urdf:
            kind, reason = Doubt.LOADING, "still starting"
        else:
            return None
        return Cause(kind, f"sensor '{self.sensor.name}'", reason)

    def _unknown_touch_link(self) -> str:
        links = self._context.scene.link_frames
        for link in self.sensor.options.touch_links:
            if link not in links and self._known:
                return f"the URDF has no link '{link}' for touch_links; {suggest(link, links)}"
        return ""

    def _why_stale(self) -> str:
        frames, time = self.frames, self._context.time
        if silence := frames.silence():
            return silence
        assert frames.newest
        assert frames.arrival is not None
        if time.now - frames.newest.stamp - (time.elapsed - frames.arrival) > frames.timeout:
            return f"its frames arrive with old stamps; {CLOCK_FIX}"
        if self._known is None:
            return self._delay or "its first frame is still being prepared"
        return self._delay or "its frames are ready too late; raise its timeout or its voxel"

    def _begin(self) -> None:
        scene = self._context.scene
        if self.sensor.camera_info and self.frames.camera is None:
            return
        if not scene.builder.bodies.robot_bodies:
            self._delay = "it waits for the robot, which it has to filter out"
            return
        for frame in reversed(self.frames.waiting):
            view = self._viewpoints.at(frame.header)
            if isinstance(view, NoPose):
                self._delay = f"TF cannot place its frames at their stamps: {view.reason}"
                continue
            frame = self.frames.take(frame)
            if not view.origin_known:
                self._warn_of_unknown_origin(frame.header.frame)
            base = self._base(frame, view)
            is_guarded = bool(self._context.settings.guards)
            self._loading.request(partial(_prepare, self.sensor, frame, view, base, is_guarded))
            self._begun, self._delay = frame, ""
            return

    def _warn_of_unknown_origin(self, frame: str) -> None:
        if self._warned_of_origin:
            return
        self._warned_of_origin = True
        self._context.warn(
            f"{self.sensor.label}: a cloud in frame '{frame}' does not say where the sensor is. So "
            "range is not applied, and a point is forgotten only if the robot has stood still "
            f"since it was last seen; set sensor_frame, to '{frame}' if the rays do start there"
        )

    def _base(self, frame: SensorFrame, view: Viewpoint) -> _Known | None:
        """Return the memory to build on. What was seen before the URDF came includes the robot."""
        known = self._known
        if known is None or known.with_urdf != bool(view.snapshot.robot):
            return None
        restarted = known.stamp - frame.header.stamp > 2 * self.frames.timeout
        if restarted and self._context.settings.use_sim_time:  # a simulation or bag starts anew
            return None
        if known.anchor != view.anchor:
            self._context.warn(
                f"{self.sensor.label}: the robot now moves in frame '{view.anchor}', so the points "
                f"remembered in '{known.anchor}' are forgotten"
            )
            return None
        return known

    def _finish(self) -> Iterator[Change]:
        known = self._loading.take()
        if self._begun is None or self._loading.is_busy:
            return
        frame, self._begun = self._begun, None
        if known is None:
            reason = f"a frame on {self.sensor.topic} is bad: {self._loading.error}"
            self.frames.finished(frame, reason)
            return
        self._known = known
        self.frames.finished(frame)
        body = sensor_body(self.sensor, known.memory.cloud, known.anchor)
        yield Put(self.sensor.label, replace(body, sensed=known.memory.sensed, stamp=known.stamp))
        yield from self._carry(known.memory)

        time = self._context.time
        if known.memory.voxels.horizon < _LEAST_HORIZON:
            memory = self.sensor.options.memory
            seconds = USUAL_MEMORY if memory is None else min(memory, 1e9)
            self._incomplete_until = time.elapsed + int(seconds * SECOND)
        if (warning := known.memory.overflow_warning()) and time.steady >= self._next_warning:
            self._next_warning = time.steady + _WARNING_PERIOD
            self._context.warn(f"{self.sensor.label}: {warning}")

    def _carry(self, memory: Memory) -> Iterator[Change]:
        """Put in what the touch links have grasped, and take out what they have let go of."""
        held, frames = memory.held, self._context.scene.link_frames
        for name in self._held.keys() - held.keys():
            yield Put(f"'{name}'", None)
        for name, body in held.items():
            if body is not self._held.get(name):
                yield Put(f"'{name}'", FramedBody(**vars(body), frame=frames[body.holder]))
        self._held = held


def _prepare(
    sensor: SensorSettings,
    frame: SensorFrame,
    view: Viewpoint,
    before: _Known | None,
    is_guarded: bool,
) -> _Known:
    """Return what is known after a frame. This runs beside the ticks."""
    stamp = frame.header.stamp
    checksum = zlib.crc32(frame.data[frame.header.end :]) if sensor.must_change else None
    if before and checksum is not None and checksum == before.checksum:
        raise VertexRayError("it is frozen: only its stamp has changed; restart the driver")
    elapsed = max(stamp - before.stamp, 0) / SECOND if before else 0.0
    points = frame.points(sensor, view)
    memory = before.memory if before else Memory(sensor.name, sensor.options)
    if is_guarded:
        memory.guarded.set()
    memory = memory.after_frame(
        Frame(points, view.pose, view.snapshot, elapsed, view.origin_known, sensor.min_valid)
    )
    return _Known(memory, view.anchor, bool(view.snapshot.robot), stamp, frame.arrival, checksum)
