"""Where a sensor and the robot stood when a frame was taken."""

from typing import NamedTuple

from ....geometry.poses import inverse
from ....scene.snapshot import Snapshot
from ....tf.lookup import Lookup
from ....tf.paths import Gap
from ....values import Floats
from ....wire.sensors import Header
from ...source import Context
from ..markers.pins import up_to_world


class Viewpoint(NamedTuple):
    """The scene at a frame's stamp, and the sensor's pose then.

    Attributes:
        anchor: The TF frame that both are in. It stands still in the world, so that points can be
            remembered in it.
        sensor_from_frame: From the frame that the points are given in.
    """

    snapshot: Snapshot
    pose: Floats
    anchor: str
    sensor_from_frame: Floats


class Viewpoints:
    """Looks up viewpoints in `context.buffer`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._made_for: object = None
        self._lookup = Lookup(context.buffer, "", [])

    def at(self, header: Header, sensor_frame: str) -> Viewpoint | Gap:
        """Return the viewpoint of a frame, or why TF does not have it.

        An obstacle that TF cannot place at the stamp, such as one behind a slow localiser, is taken
        at its newest pose, which is where it is checked.
        """
        context = self._context
        frames, anchor = context.scene.frames, self._anchor()
        if self._made_for != (frames, header.frame, anchor):
            self._made_for = frames, header.frame, anchor
            names = [*(frame.name for frame in frames), header.frame, sensor_frame or header.frame]
            self._lookup = Lookup(context.buffer, anchor, [], names)
        poses, gaps, _ = self._lookup.at(header.stamp)
        for row in sorted(gaps, reverse=True):
            if row >= len(frames) or frames[row].of_robot:
                return gaps[row]
        if gaps:
            newest = self._lookup.locate(context.time.now, context.timeout)
            poses[list(gaps)] = newest.poses[list(gaps)]
            gaps = {row: gap for row, gap in gaps.items() if row in newest.gaps}
        snapshot = context.scene.copy_at(poses[:-2], gaps)
        return Viewpoint(snapshot, poses[-1], anchor, inverse(poses[-1]) @ poses[-2])

    def _anchor(self) -> str:
        """Return the frame that the robot moves in: odom if it drives, and else its own root."""
        scene, buffer = self._context.scene, self._context.buffer
        root = scene.link_frames[scene.robot.root] if scene.robot else scene.frames[0].name
        chain = up_to_world(buffer, root)
        while len(chain) > 1 and buffer.frames[chain[-2]].static:
            chain.pop()
        return chain[-1]
