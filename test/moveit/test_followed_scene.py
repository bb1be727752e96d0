"""`planning_scene: follow` on the monitor, where the test decides the order of events."""

import pytest

pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")

from rclpy.serialization import serialize_message
from support.moveit import BENT, CRATE, START, SceneRig

from tools.moveit_messages import KINDS, REMOVE, build, solid
from vertex_ray_collision.inputs.messages import Loss
from vertex_ray_collision.monitor.sources.planning_scene.follow import EVERYTHING, SERVICE, TOPIC

ADDED = {"is_diff": True, "world": {"collision_objects": [CRATE]}}
WITH_CRATE = START | {"world": ADDED["world"]}
HELD = {"link_name": "hand", "object": solid("crate", [0.01] * 3, (1, 0, 0), "hand")}
HOLDING = START | {"robot_state": START["robot_state"] | {"attached_collision_objects": [HELD]}}


class Follower(SceneRig):
    def __init__(self):
        super().__init__("follow")
        self.requests = self.monitor.context.requests
        self.set_publishers(TOPIC, "a")
        self.set_publishers(SERVICE, "a")
        self.tick()

    def reply(self, scene):
        while self.requests:
            data = serialize_message(build(KINDS[TOPIC], scene))
            self.send(SERVICE, data, str(self.requests.pop(0).number))

    def served(self, seconds, scene=START):
        return self.states(seconds, lambda: self.reply(scene))


def test_diffs_alone_are_unknown_and_a_full_scene_is_enough_without_the_service():
    rig = SceneRig("follow")
    assert "nothing publishes" in rig.why()
    rig.set_publishers(TOPIC, "a")
    assert rig.publish(TOPIC, ADDED, "a").state == "unknown"
    rig.publish(TOPIC, START, "a")
    assert set(rig.states(5)) == {"clear"}


def test_a_quiet_move_group_that_answers_never_gives_unknown():
    assert set(Follower().served(10)) == {"clear"}


def test_a_diff_that_overtakes_the_answer_is_kept():
    rig = Follower()
    rig.publish(TOPIC, ADDED, "a")
    assert rig.served(0.1)[-1] == "clear"
    assert rig.pairs_at(BENT) == [["crate", "fore"]]


def test_after_a_loss_only_an_answer_to_a_later_request_counts():
    rig = Follower()
    (early,) = rig.requests
    rig.inputs.append(Loss(TOPIC, "lost"))
    rig.reply(START)
    assert set(rig.states(0.5)) == {"unknown"}
    assert [request.components for request in rig.requests] == [EVERYTHING]
    assert early not in rig.requests
    assert rig.served(0.1, WITH_CRATE)[-1] == "clear"
    assert rig.pairs_at(BENT) == [["crate", "fore"]]


@pytest.mark.parametrize(
    "event",
    [
        lambda rig: rig.send(TOPIC, b"\0\1\0\0", "a"),
        lambda rig: rig.set_publishers(TOPIC, "b"),
        lambda rig: rig.tick(6.0),
        lambda rig: rig.states(3.5),
    ],
    ids=["unreadable", "restart", "stall", "silence"],
)
def test_whenever_a_diff_may_be_missing_the_scene_is_fetched_afresh(event):
    rig = Follower()
    held = {"link_name": "hand", "object": solid("rod", [0.01] * 3, (1, 0, 0), "hand")}
    rig.served(1, START | {"robot_state": {"attached_collision_objects": [held]}})
    event(rig)
    assert set(rig.states(0.2)) == {"unknown"}
    verdict = rig.served(5, WITH_CRATE | {"robot_state": {}}) and rig.tick()
    assert (verdict.state, "rod" in verdict.snapshot) == ("clear", False)
    assert rig.pairs_at(BENT) == [["crate", "fore"]]


def test_an_object_that_came_without_a_diff_is_noticed():
    rig = Follower()
    rig.served(1)
    assert "unknown" in rig.served(3, WITH_CRATE)
    assert rig.pairs_at(BENT) == [["crate", "fore"]]


@pytest.mark.parametrize(("before", "after"), [(START, HOLDING), (HOLDING, START)])
def test_a_grasp_or_a_release_without_a_diff_is_noticed(before, after):
    rig = Follower()
    rig.served(1, before)
    assert "unknown" in rig.served(3, after)
    assert ("crate" in rig.tick().snapshot) == (after is HOLDING)


def test_a_held_object_and_a_world_object_of_one_id_both_stay():
    rig = Follower()
    rig.served(0.1, HOLDING)
    echo = {"object": {"id": "crate", "operation": REMOVE}}
    for attached, diff in (([HELD, echo], ADDED), ([HELD], {"is_diff": True})):
        state = {"is_diff": True, "attached_collision_objects": attached}
        verdict = rig.publish(TOPIC, diff | {"robot_state": state}, "a")
        assert verdict.state == "clear"
        assert "crate" in verdict.snapshot
        assert "crate (attached)" in verdict.snapshot


def test_a_move_group_that_hangs_after_its_first_scene_is_unknown():
    rig = Follower()
    assert rig.publish(TOPIC, START, "a").state == "clear"
    assert rig.states(3.2)[-1] == "unknown"


def test_a_service_that_goes_is_unknown_at_once():
    rig = Follower()
    rig.served(1)
    rig.set_publishers(SERVICE, "")
    assert "get_planning_scene has gone" in rig.why()


def test_a_diff_with_many_frames_is_no_unknown_tick():
    rig = Follower()
    rig.served(0.1)
    frames = [{"header": {"frame_id": f"f{i}"}, "child_frame_id": "base"} for i in range(300)]
    rig.queue(TOPIC, {"is_diff": True, "fixed_frame_transforms": frames}, "a")
    assert rig.tick().state == "clear"


def test_two_living_move_groups_contradict_each_other():
    rig = Follower()
    rig.served(1)
    rig.set_publishers(TOPIC, "ab")
    assert set(rig.served(2)) == {"unknown"}
    assert "(/a, /b)" in rig.why()
    rig.set_publishers(TOPIC, "a")
    assert rig.served(1)[-1] == "clear"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"link_padding": [{"link_name": "camera"}]}, "same URDF"),
        ({"fixed_frame_transforms": [{"child_frame_id": "odom"}]}, "plans in 'odom'"),
    ],
)
def test_a_move_group_with_another_robot_is_unknown(change, words):
    rig = Follower()
    assert set(rig.served(0.5, START | change)) == {"unknown"}
    assert words in rig.why()
