"""A sensor's frames between their arrival and their use, and what was wrong with any."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from ...errors import VertexRayError, explain
from ...geometry.cloud import Points
from ...sensing.images import as_image
from ...sensing.rays import returns_among, sampled
from ...settings.sensors import SensorSettings
from ...values import Floats
from ...wire import sensors as wire
from ...wire.cdr import SECOND
from ...wire.lenses import Intrinsics
from ..messages import Message
from ..source import Context
from ..stream import Rivalries, Stream
from .viewpoint import OPTICAL, Viewpoint

_MOST_WAITING = 6  # frames that TF has not reached yet
_RIVALRY_WINDOW = 5 * SECOND
_AT_ORIGIN = 0.01  # metres; the cloud may have been moved by a transform of another moment
_SAMPLE, _FEWEST_REPEATS = 1000, 8

CLOCK_FIX = (
    "check the clocks and use_sim_time, and that the driver stamps with ROS time and not the "
    "device's (Ouster: timestamp_mode TIME_FROM_ROS_TIME; Orbbec: time_domain global)"
)


class SensorFrame(NamedTuple):
    """A message of which only the header has been read.

    Attributes:
        number: Counts the messages on the topic.
        arrival: The elapsed time when it came.
        camera: For a depth image, the newest CameraInfo when it is taken out of the queue.
    """

    number: int
    arrival: int
    header: wire.Header
    data: bytes
    camera: Intrinsics | None = None

    def points(self, sensor: SensorSettings, view: Viewpoint) -> Points:
        """Decode the message, and return its points in the frame that the rays start in."""
        infinity = 1.01 * sensor.options.range[1] if sensor.inf_is_valid else np.inf
        scale = sensor.options.depth_scale
        if self.camera:
            points = wire.depth_points(self.data, self.camera, infinity, scale)
        elif sensor.type == "scan":
            points = wire.scan_points(self.data, infinity)
        else:
            points = wire.cloud_points(self.data)
            if scale:
                points *= scale
        if sensor.sensor_frame not in ("", self.header.frame):
            points = _moved_back(points, view.sensor_from_frame)
        elif not view.origin_known:
            _blank_repeated(points)
        _check_axes(points, sensor.sensor_frame or self.header.frame, view)
        return as_image(points)


def _check_axes(points: Points, frame: str, view: Viewpoint) -> None:
    if child := view.optical_child:
        raise VertexRayError(f"its frame '{frame}' has x ahead; send it in the frame '{child}'")
    returns = returns_among(sampled(points)) if OPTICAL in frame else np.empty((0, 3))
    if len(returns) and returns[:, 0].min() > 0 > returns[:, 2].min():
        raise VertexRayError(
            f"it looks along x, as Gazebo's clouds do, but its frame '{frame}' has z ahead; use "
            "the camera's link as its frame"
        )


def _moved_back(points: Points, sensor_from_frame: Floats) -> Points:
    """A ray without a return is (0, 0, 0), either in the cloud's frame or in the sensor's."""
    with np.errstate(all="ignore"):
        moved = np.einsum("...j,ij->...i", points, sensor_from_frame[:3, :3])
        moved += sensor_from_frame[:3, 3]
        is_return = points.any(axis=-1) & (np.einsum("...i,...i", moved, moved) > _AT_ORIGIN**2)
        return np.asarray(moved * is_return[..., None])


def _blank_repeated(points: Points) -> None:
    """The zeros of a cloud that was moved are all in one place. No two returns are."""
    rays = points.reshape(-1, 3)
    if len(rays) < _FEWEST_REPEATS:
        return
    repeats = np.flatnonzero((rays[1:, 0] == rays[:-1, 0]) & (rays[1:, 1] == rays[:-1, 1]))
    sample = np.concatenate([rays[repeats[:_SAMPLE]], rays[:: len(rays) // _SAMPLE + 1]])
    places, counts = np.unique(sample, axis=0, return_counts=True)
    is_there = (rays == places[counts.argmax()]).all(axis=1)
    if np.count_nonzero(is_there) >= _FEWEST_REPEATS:
        rays[is_there] = 0


class FrameQueue:
    """Holds the frames that are waiting, oldest first.

    Attributes:
        newest: The header of the last frame that was queued.
        arrival: The elapsed time of the last message, good or bad.
        camera: The last CameraInfo, if it was good.
    """

    def __init__(
        self, context: Context, sensor: SensorSettings, streams: Mapping[str, Stream]
    ) -> None:
        self.waiting: list[SensorFrame] = []
        self.newest: wire.Header | None = None
        self.arrival: int | None = None
        self.camera: Intrinsics | None = None
        self.timeout = int(sensor.timeout * SECOND)
        self._context, self._sensor, self._streams = context, sensor, streams
        self._count = 0
        self._newest_time = 0
        self._error: tuple[int, str] | None = None  # with the number of the message at fault
        self._camera_error = ""
        self._repeats = False
        self._senders: dict[str, tuple[Hashable, Hashable, int]] = {}  # the last two, by topic
        self._rivals = Rivalries()
        self._publisher = ""  # of the last message
        self._listed: set[str] = set()  # the publishers at the last frame
        self._replaced: set[str] = set()  # and those of them that another one has followed
        self._before_silence = 0, self._listed  # when the last silence ended, and who was listed

    def receive(self, message: Message) -> None:
        """Take a message, if it is on one of this sensor's topics."""
        try:
            if message.topic == self._sensor.camera_info:
                self._take_camera(message)
            elif message.topic == self._sensor.topic:
                self._take_frame(message)
        except VertexRayError as error:
            self.lose(message.topic, f"a message on {message.topic} is bad: {explain(error)}")

    def lose(self, topic: str, reason: str) -> None:
        """Note a message that was lost or bad."""
        if topic == self._sensor.camera_info:
            self.camera, self._camera_error = None, reason
        elif topic == self._sensor.topic:
            self._error = self._count, reason

    def take(self, frame: SensorFrame) -> SensorFrame:
        """Remove a frame and all older ones, and return it ready to be decoded."""
        self.waiting = [other for other in self.waiting if other.number > frame.number]
        return frame._replace(camera=self.camera)

    def finished(self, frame: SensorFrame, error: str = "") -> None:
        """Note how a frame turned out. A good one ends the errors of those before it."""
        if self._error is None or self._error[0] < frame.number:
            self._error = (frame.number, error) if error else None

    def is_fresh(self, stamp: int, arrival: int) -> bool:
        """Return whether a frame is within the timeout, by its stamp and by its arrival."""
        time = self._context.time
        return abs(time.now - stamp) <= self.timeout and time.elapsed - arrival <= self.timeout

    def error(self) -> str:
        """Return what is wrong with the messages, however fresh the last good frame is."""
        sensor = self._sensor
        for topic in (sensor.topic, sensor.camera_info):
            if self._rivals.is_held(topic, self._context.time.steady):
                return f"two different sensors send on {topic}; give each a topic of its own"
        if self._error:
            return self._error[1]
        if sensor.camera_info and self.camera is None and self.arrival is not None:
            missing = f"no CameraInfo has come on {sensor.camera_info}; set camera_info"
            return self._camera_error or self._mismatch(sensor.camera_info) or missing
        return ""

    def silence(self) -> str:
        """Return why no fresh frame is coming in, if none is."""
        time, topic = self._context.time, self._sensor.topic
        if self.arrival is None or self.newest is None:
            return self._mismatch(topic) or f"no frame has come on {topic} yet; start its driver"
        if time.elapsed - self.arrival > self.timeout:
            return f"{topic} has fallen silent; check its driver, or raise the sensor's timeout"
        if self._repeats:
            return f"{topic} is frozen: its stamps do not advance; restart its driver"
        return ""

    def _take_frame(self, message: Message) -> None:
        time = self._context.time
        self._count += 1
        follows_gap = self.arrival is None or time.elapsed - self.arrival > self.timeout
        if not message.publisher:
            self._note_unnamed_sender(message.topic, follows_gap)
        elif message.publisher != self._publisher and not follows_gap:  # a restart leaves one
            self._rivals.note(message.topic, time, self.timeout)
        self.arrival, self._publisher = time.elapsed, message.publisher
        header = wire.header_of(message.data)
        header = header._replace(stamp=header.stamp + round(self._sensor.time_offset * SECOND))
        self._note_sender(message.topic, header.frame)
        if not header.frame:
            raise VertexRayError("its frame_id is empty; set it to the sensor's frame")
        # No frame is newer than its own arrival, so one that was dated ahead hides no later ones.
        clock_jumped = self._newest_time > time.now
        self._repeats = self.newest is not None and (
            header.stamp == self.newest.stamp
            or (header.stamp <= self._newest_time and not clock_jumped)
        )
        if self._repeats:
            return
        if header.stamp > time.now + self.timeout:
            raise VertexRayError(f"its stamp is in the future; {CLOCK_FIX}")
        self.newest, self._newest_time = header, min(header.stamp, time.now)
        frames = [*self.waiting, SensorFrame(self._count, time.elapsed, header, message.data)]
        self.waiting = [f for f in frames if self.is_fresh(f.header.stamp, f.arrival)]
        if len(self.waiting) > _MOST_WAITING:
            stamps = np.array([frame.header.stamp for frame in self.waiting])
            del self.waiting[1 + int(np.argmin(stamps[2:] - stamps[:-2]))]  # leaves the least gap

    def _take_camera(self, message: Message) -> None:
        # A rectified image comes with the raw one's CameraInfo, so only its topic tells them apart.
        rectified = "rect" in self._sensor.topic.rpartition("/")[2]
        self.camera = wire.intrinsics_of(message.data, rectified)
        self._note_sender(message.topic, self.camera)

    def _note_sender(self, topic: str, sender: Hashable) -> None:
        """A change of frame or lens is no conflict, as in a new set-up. A change back is one."""
        now = self._context.time.steady
        last, before, changed = self._senders.get(topic, (None, None, now))
        if sender != last:
            if sender == before and now - changed < _RIVALRY_WINDOW:
                self._rivals.note(topic, self._context.time, self.timeout)
            self._senders[topic] = sender, last, now

    def _note_unnamed_sender(self, topic: str, follows_gap: bool) -> None:
        """Only the graph shows a rival then. It also lists a killed driver, which was silent."""
        time, publishers = self._context.time, self._streams[topic].publishers
        listed = {publisher.id for publisher in publishers if not publisher.mismatch}
        if follows_gap:
            self._before_silence = time.steady, self._listed
        resumed, before = self._before_silence
        if listed - before and time.steady - resumed <= self.timeout:  # the graph may be late
            self._replaced = before
        self._listed = listed
        if len(listed - self._replaced) > 1:
            self._rivals.note(topic, time, self.timeout)

    def _mismatch(self, topic: str) -> str:
        mismatch = self._streams[topic].mismatch
        return mismatch and f"on {topic}, {mismatch}"
