"""Where a sensor and the robot stood when a frame was taken."""

from typing import NamedTuple

from ...geometry.poses import inverse
from ...scene.snapshot import Snapshot
from ...settings.sensors import SensorSettings
from ...tf.lookup import Lookup
from ...tf.paths import NoPose
from ...tf.world_frames import up_to_world
from ...values import Floats
from ...wire.sensors import Header
from ..source import Context

# The usual names of a robot's base and of the world. No sensor's own frame is called so.
_SHARED_FRAMES = ("base", "base_link", "base_footprint", "world", "map", "odom")
OPTICAL = "optical"  # in the name of a frame that has z ahead
_ALIGNED = 0.99


class Viewpoint(NamedTuple):
    """The scene at a frame's stamp, and the sensor's pose then.

    Attributes:
        anchor: The TF frame that both are in. It stands still in the world, so that points can be
            remembered in it.
        sensor_from_frame: From the frame that the points are given in.
        origin_known: Whether the rays are known to start at `pose`.
        optical_child: The optical frame that is fixed to a depth image's frame, turned another way.
    """

    snapshot: Snapshot
    pose: Floats
    anchor: str
    sensor_from_frame: Floats
    origin_known: bool
    optical_child: str


class Viewpoints:
    """Looks up viewpoints in `context.buffer`."""

    def __init__(self, context: Context, sensor: SensorSettings) -> None:
        self._context = context
        self._sensor = sensor
        self._made_for: object = None
        self._lookup = Lookup(context.buffer, "", [])

    def at(self, header: Header) -> Viewpoint | NoPose:
        """Return the viewpoint of a frame, or why TF does not have it.

        An obstacle that TF cannot place at the stamp, such as one behind a slow localiser, is taken
        at its newest pose, which is where it is checked.
        """
        context, sensor_frame = self._context, self._sensor.sensor_frame
        frames, anchor = context.scene.frames, self._anchor()
        if self._made_for != (frames, header.frame, anchor):
            self._made_for = frames, header.frame, anchor
            names = [*(frame.name for frame in frames), header.frame, sensor_frame or header.frame]
            self._lookup = Lookup(context.buffer, anchor, [], names)
        poses, failures, _ = self._lookup.at(header.stamp)
        for row in sorted(failures, reverse=True):
            if row >= len(frames) or frames[row].of_robot:
                return failures[row]
        if failures:
            newest = self._lookup.locate(context.time.now, context.time.timeout)
            poses[list(failures)] = newest.poses[list(failures)]
            failures = {row: failure for row, failure in failures.items() if row in newest.failures}
        snapshot = context.scene.copy_at(poses[:-2], failures)
        sensor_from_frame = inverse(poses[-1]) @ poses[-2]
        known, child = self._is_origin_known(header.frame), self._optical_child(header)
        return Viewpoint(snapshot, poses[-1], anchor, sensor_from_frame, known, child)

    def _optical_child(self, header: Header) -> str:
        """The model cannot show wrong axes to a camera that sees nothing of it. REP 103 can."""
        buffer = self._context.buffer
        if self._sensor.type != "depth" or OPTICAL in header.frame:
            return ""
        for name, history in buffer.frames.items():
            if OPTICAL in name and history.static and header.frame in buffer.ancestry(name):
                poses, failures, _ = Lookup(buffer, header.frame, [], [name]).at(header.stamp)
                if not failures and poses[0, 0, 2] > _ALIGNED:
                    return name
        return ""

    def _is_origin_known(self, frame: str) -> bool:
        """Return False for a cloud in a frame that it was probably moved into.

        Those are the frames of the world and the base, and all that other links hang from.
        """
        if self._sensor.sensor_frame or self._sensor.type != "cloud":
            return True
        scene, buffer = self._context.scene, self._context.buffer
        if frame == scene.fixed_frame or frame.rpartition("/")[2] in _SHARED_FRAMES:
            return False
        if scene.robot and frame == scene.link_frames[scene.robot.root]:
            return False
        links = (link.name for link in scene.frames if link.of_robot and link.name != frame)
        return not any(frame in buffer.ancestry(link) for link in links)

    def _anchor(self) -> str:
        """Return the frame that the robot moves in: odom if it drives, and else its own root."""
        scene, buffer = self._context.scene, self._context.buffer
        root = scene.link_frames[scene.robot.root] if scene.robot else scene.frames[0].name
        chain = up_to_world(buffer, root)
        while len(chain) > 1 and buffer.frames[chain[-2]].static:
            chain.pop()
        return chain[-1]
