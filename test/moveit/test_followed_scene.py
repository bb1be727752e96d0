"""`planning_scene: follow` on the monitor, where the test decides the order of events."""

import pytest

pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")

from support import ring
from support.moveit import BENT, CRATE, CRATE_PAIRS, SCENARIOS, START, SceneRig, removal

from tools.moveit_messages import KINDS, build, mesh, position, solid
from tools.scene_servers import SceneServers
from vertex_ray_collision.inputs.messages import Loss

TOPIC = "monitored_planning_scene"
ADDED = {"is_diff": True, "world": {"collision_objects": [CRATE]}}
WITH_CRATE = START | {"world": ADDED["world"]}
AWAY = START | {"world": {"collision_objects": [CRATE | {"pose": position(5)}]}}
HELD = {"link_name": "hand", "object": solid("crate", [0.01] * 3, (1, 0, 0), "hand")}


def holding(held):
    return START | {"robot_state": START["robot_state"] | {"attached_collision_objects": [held]}}


HOLDING = holding(HELD)


class Follower(SceneRig):
    """Beside the move_group `/a`, whose messages carry the id `sender`."""

    def __init__(self, sender="a"):
        self.service, self.sender = SceneServers("/a"), sender
        super().__init__("follow", self.service)
        self.set_publishers(TOPIC, "a")
        self.tick()

    def served(self, seconds, *scenes):
        """The states while each server answers with its scene."""
        answers = [build(KINDS[TOPIC], scene) for scene in scenes or [START]]
        return self.states(seconds, lambda: self.service.answer(*answers))

    def diff(self, fields):
        return self.publish(TOPIC, fields, self.sender)


@pytest.fixture(params=["a", "", "handle"], ids=["the graph's id", "no id", "another id"])
def follower(request):
    return Follower(request.param)


def test_diffs_alone_are_unknown_and_a_full_scene_is_enough_without_the_service():
    rig = SceneRig("follow")
    assert "nothing publishes" in rig.why()
    rig.set_publishers(TOPIC, "a")
    assert rig.publish(TOPIC, ADDED, "a").state == "unknown"
    rig.publish(TOPIC, START, "a")
    assert set(rig.states(5)) == {"clear"}


def test_a_healthy_move_group_never_gives_unknown(follower):
    follower.served(0.3)
    assert follower.diff(ADDED).state == "clear"
    assert set(follower.served(5, WITH_CRATE)) == {"clear"}


def test_a_large_held_mesh_gives_no_unknown_when_it_is_sent_again():
    held = HELD | {"object": mesh("hoop", ring(0.1, 0.01, 100, 24), (1, 0, 0), "hand")}
    rig = Follower()
    rig.served(0.5, holding(held))
    state = {"is_diff": True, "attached_collision_objects": [held]}
    rig.queue(TOPIC, {"is_diff": True, "robot_state": state}, "a")
    assert set(rig.served(3, holding(held))) == {"clear"}


def test_a_diff_that_overtakes_the_answer_is_kept(follower):
    follower.diff(ADDED)
    assert follower.served(0.3)[-1] == "clear"
    assert follower.pairs_at(BENT) == CRATE_PAIRS


def test_after_a_loss_only_an_answer_to_a_later_request_counts(follower):
    follower.service.answer(build(KINDS[TOPIC], START))
    follower.inputs.append(Loss(TOPIC, "lost"))
    assert set(follower.states(0.5)) == {"unknown"}
    assert follower.served(0.1, WITH_CRATE)[-1] == "clear"
    assert follower.pairs_at(BENT) == CRATE_PAIRS


def restart(rig):
    rig.set_publishers(TOPIC, "b")
    rig.service.servers = ["/b"]


@pytest.mark.parametrize(
    "event",
    [
        lambda rig: rig.send(TOPIC, b"\0\1\0\0", rig.sender),
        restart,
        lambda rig: rig.tick(6.0),
        lambda rig: rig.states(3.5),
    ],
    ids=["unreadable", "restart", "stall", "silence"],
)
def test_whenever_a_diff_may_be_missing_the_scene_is_fetched_afresh(follower, event):
    follower.served(0.9, holding(HELD | {"object": HELD["object"] | {"id": "rod"}}))
    event(follower)
    assert set(follower.states(0.2)) == {"unknown"}
    follower.served(5, WITH_CRATE | {"robot_state": {}})
    verdict = follower.tick()
    assert (verdict.state, "rod" in verdict.snapshot) == ("clear", False)
    assert follower.pairs_at(BENT) == CRATE_PAIRS


@pytest.mark.parametrize("before", [START, AWAY])
def test_an_object_that_came_or_moved_without_a_diff_is_taken(follower, before):
    follower.served(1, before)
    follower.served(1.6, WITH_CRATE)
    assert follower.pairs_at(BENT) == CRATE_PAIRS


@pytest.mark.parametrize(("before", "after"), [(START, HOLDING), (HOLDING, START)])
def test_a_grasp_or_a_release_without_a_diff_is_taken(before, after):
    rig = Follower()
    rig.served(1, before)
    rig.served(1.6, after)
    assert ("crate" in rig.tick().snapshot) == (after is HOLDING)


def test_the_octomap_stays_although_only_the_first_answer_has_it():
    first = next(step for step in SCENARIOS["octomap_binary"] if "planning_scene" in step)
    rig = Follower()
    rig.served(0.5, START | {"world": first["planning_scene"]["world"]})
    rig.served(3)
    assert "<octomap>" in rig.tick().snapshot


def test_a_held_object_and_a_world_object_of_one_id_both_stay():
    rig = Follower()
    rig.served(0.3, HOLDING)
    echo = {"object": removal("crate")}
    for attached, diff in (([HELD, echo], ADDED), ([HELD], {"is_diff": True})):
        state = {"is_diff": True, "attached_collision_objects": attached}
        verdict = rig.diff(diff | {"robot_state": state})
        assert verdict.state == "clear"
        assert "crate" in verdict.snapshot
        assert "crate (attached)" in verdict.snapshot


def test_a_move_group_that_hangs_after_its_first_scene_is_unknown():
    rig = Follower()
    assert rig.diff(START).state == "clear"
    assert rig.states(3.2)[-1] == "unknown"


def test_a_diff_with_many_frames_is_no_unknown_tick():
    rig = Follower()
    rig.served(0.3)
    frames = [{"header": {"frame_id": f"f{i}"}, "child_frame_id": "base"} for i in range(300)]
    rig.queue(TOPIC, {"is_diff": True, "fixed_frame_transforms": frames}, "a")
    assert set(rig.served(0.5)) == {"clear"}


def test_two_living_move_groups_contradict_each_other(follower):
    follower.served(1)
    follower.set_publishers(TOPIC, "ab")
    follower.service.servers = ["/a", "/b"]
    assert set(follower.served(2, START, START)) == {"unknown"}
    assert "(/a, /b) publish" in follower.why()
    restart(follower)
    assert follower.served(1)[-1] == "clear"


def test_a_silent_move_group_that_is_still_listed_is_replaced_until_it_answers(follower):
    follower.served(1)
    follower.states(1)
    follower.set_publishers(TOPIC, "ab")
    follower.service.servers = ["/a", "/b"]
    assert follower.served(1, WITH_CRATE)[-1] == "clear"
    assert follower.pairs_at(BENT) == CRATE_PAIRS
    assert follower.served(1, WITH_CRATE, START)[-1] == "unknown"


@pytest.mark.parametrize("order", [1, -1])
def test_where_servo_has_another_scene_move_group_is_made_to_publish_its_own(follower, order):
    follower.service.servers = ["/a", "/servo"]
    assert set(follower.served(1, *[START, WITH_CRATE][::order])) == {"unknown"}
    assert "is_primary_planning_scene_monitor" in follower.why()
    assert follower.service.provoked
    follower.diff(WITH_CRATE)
    follower.served(2, START, WITH_CRATE)
    follower.diff(WITH_CRATE)
    follower.service.provoked = False
    assert set(follower.served(8, START, WITH_CRATE)) == {"clear"}
    assert (follower.pairs_at(BENT), follower.service.provoked) == (CRATE_PAIRS, False)
    assert follower.served(5, START, AWAY)[-1] == "unknown"  # it has changed, and says nothing


def test_beside_servo_a_lost_diff_that_undoes_another_is_made_up_for(follower):
    follower.service.servers = ["/a", "/servo"]
    for _ in range(2):
        follower.served(1.5, START, WITH_CRATE)
        follower.diff(WITH_CRATE)
    follower.service.provoked = False
    follower.diff(AWAY | {"is_diff": True, "robot_state": {"is_diff": True}})
    follower.served(1.6, START, WITH_CRATE)
    assert follower.service.provoked


def test_a_servo_with_the_same_scene_changes_nothing():
    rig = Follower()
    rig.service.servers = ["/a", "/servo"]
    assert set(rig.served(4, WITH_CRATE, WITH_CRATE)[15:]) == {"clear"}
    assert not rig.service.provoked
    assert rig.served(4, WITH_CRATE)[-1] == "unknown"  # one of the two has died


def test_servo_alone_is_not_believed():
    rig = Follower()
    rig.service.servers = ["/servo"]  # move_group offers the service some seconds after its topic
    rig.inputs.append(Loss(TOPIC, "lost"))
    assert set(rig.served(2)) == {"unknown"}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"link_padding": [{"link_name": "camera"}]}, "same URDF"),
        ({"fixed_frame_transforms": [{"child_frame_id": "odom"}]}, "plans in 'odom'"),
    ],
)
def test_a_move_group_with_another_robot_is_unknown(change, words):
    rig = Follower()
    assert set(rig.served(2, START | change)) == {"unknown"}
    assert words in rig.why()
