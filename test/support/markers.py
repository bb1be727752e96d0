"""Obstacle markers to send, and RViz 2's rules for the markers received."""

import numpy as np
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray


def obstacle(
    ns="box",
    id=0,
    kind=Marker.CUBE,
    xyz=(0, 0, 0),
    scale=(0.1,) * 3,
    frame="world",
    points=(),
    **fields,
):
    marker = Marker(ns=ns, id=id, type=kind, **fields)
    marker.header.frame_id = frame
    marker.pose.position = Point(**dict(zip("xyz", map(float, xyz), strict=True)))
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, scale)
    marker.points = [Point(x=float(x), y=float(y), z=float(z)) for x, y, z in points]
    return marker


def array(*markers):
    return MarkerArray(markers=list(markers))


def points_of(marker):
    return np.array([[p.x, p.y, p.z] for p in marker.points]).reshape(-1, 3)


def color_of(marker):
    return tuple(round(part, 3) for part in (marker.color.r, marker.color.g, marker.color.b))


def check_rviz_rules(message, speed=1):
    keys = [(marker.ns, marker.id) for marker in message.markers]
    assert len(set(keys)) == len(keys)
    for m in message.markers:
        assert m.action in (Marker.ADD, Marker.DELETE)
        if m.action == Marker.DELETE:
            continue
        p, q, s = m.pose.position, m.pose.orientation, m.scale
        assert m.header.frame_id and not m.header.frame_id.startswith("/")
        assert (m.header.stamp.sec, m.header.stamp.nanosec) == (0, 0)
        assert np.isfinite(
            [p.x, p.y, p.z, s.x, s.y, s.z, *color_of(m), *points_of(m).ravel()]
        ).all()
        assert abs(np.linalg.norm([q.x, q.y, q.z, q.w]) - 1) < 1e-9
        assert 0 < m.color.a <= 1
        assert 0 < m.lifetime.sec < 100 * speed
        assert len(m.colors) == (len(m.points) // 3 if m.type == Marker.TRIANGLE_LIST else 0)
        assert all(
            c.a == 1 and 0 <= min(c.r, c.g, c.b) <= max(c.r, c.g, c.b) <= 1 for c in m.colors
        )
        assert {
            Marker.LINE_LIST: len(m.points) % 2 == 0 and s.x > 0,
            Marker.POINTS: min(s.x, s.y) > 0,
            Marker.SPHERE_LIST: min(s.x, s.y, s.z) > 0,
            Marker.TRIANGLE_LIST: m.points and len(m.points) % 3 == 0 and s.x == s.y == s.z == 1,
            Marker.TEXT_VIEW_FACING: m.text and s.z > 0,
        }[m.type]


class Screen:
    """What an RViz would show after the messages so far, on a clock of at most that speed."""

    def __init__(self, messages, speed=1):
        self._messages, self._speed, self._shown = messages, speed, {}

    def __getitem__(self, ns):
        while self._messages:
            message = self._messages.pop(0)
            if [(m.ns, m.action) for m in message.markers] == [("", Marker.DELETEALL)]:
                self._shown.clear()
                continue
            check_rviz_rules(message, self._speed)
            self._shown.update({(marker.ns, marker.id): marker for marker in message.markers})
        return [m for m in self._shown.values() if m.ns == ns and m.action == Marker.ADD]

    def colors(self):
        return {marker.text: color_of(marker) for marker in self["bodies"]}
