"""Publishes markers, read as lines of JSON, in ROS 1. Run by rviz_picture under Debian's Python."""

import json
import sys

import rospy
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

rospy.init_node("relay")
publisher = rospy.Publisher("markers", MarkerArray, queue_size=1, latch=True)
for line in sys.stdin:
    markers = [Marker(action=Marker.DELETEALL)]
    for item in json.loads(line):
        markers.append(
            Marker(
                header=Header(frame_id="world"),
                ns=item["ns"],
                id=item["id"],
                type=item["type"],
                pose=Pose(Point(*item["pose"][:3]), Quaternion(*item["pose"][3:])),
                scale=Vector3(*item["scale"]),
                color=ColorRGBA(*item["color"]),
                points=[Point(*point) for point in item["points"]],
                text=item["text"],
                colors=[ColorRGBA(*color) for color in item["colors"]],
            )
        )
    publisher.publish(MarkerArray(markers))
