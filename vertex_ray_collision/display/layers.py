"""The order in which RViz paints see-through markers.

It paints them by the distance of their origins from the camera, the furthest first, and a later one
tints an earlier one wherever they overlap. So a table would tint the robot that stands on it, and a
link would dim its own rays. A marker is put behind others by moving its origin far away, while its
points stay where they are.
"""

from ..geometry import poses
from ..values import Floats

# Metres by which the origin is moved. Single precision still resolves 0.03 mm there.
FRONT, ROBOT, OBSTACLE_RAYS, OBSTACLES = 0.0, 100.0, 200.0, 300.0
# RViz paints opaque markers before all others, so those in front stay just short of that.
NEARLY_OPAQUE = 0.99


def placed(points: Floats, pose: Floats, layer: float) -> tuple[tuple[float, ...], Floats]:
    """Return a marker's pose and points, for points that stand at `pose` in the marker's frame."""
    sunk = pose.copy()
    sunk[2, 3] -= layer
    row = (*sunk[:3, 3].tolist(), *poses.to_quaternion(sunk).tolist())
    return row, points + layer * pose[2, :3]
