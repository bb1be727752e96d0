"""Two robots in the real node, over DDS."""

from support.two_arms import BASES, OUT, UP, URDF, frames


def test_two_descriptions_on_their_topics_are_checked_and_drawn_together(rig):
    from std_msgs.msg import String
    from visualization_msgs.msg import MarkerArray

    from tools.rig import LATCHED

    rig.frames = frames(UP, UP, prefix="{}_")
    node = rig.start({"robots": list(BASES), "robots.left": {"frame_prefix": "left_"}})
    drawn = rig.watch(MarkerArray, f"{node.name}/markers")
    for name in BASES:
        node.reaches("unknown", f"{name}/robot_description: no robot yet")
        publisher = rig.node.create_publisher(String, f"{name}/robot_description", LATCHED)
        publisher.publish(String(data=URDF))
    assert node.reaches("clear").header.frame_id == "left_base"
    rig.frames = frames(OUT, OUT, prefix="{}_")
    node.reaches("collision", "left/hand right/forearm: collision")
    hands = {"left_hand", "right_hand"}
    rig.until(lambda: hands <= {it.header.frame_id for array in drawn for it in array.markers})
    assert not node.set("robots.left.frame_prefix", "").successful
