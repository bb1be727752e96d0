"""MoveIt's own answers, from the monitor and through the real node."""

import time

import pytest

pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")

import numpy as np
from moveit_msgs.srv import GetStateValidity
from support.moveit import (
    PARAMETERS,
    RECORDED,
    SCENARIOS,
    START,
    UPRIGHT,
    SceneRig,
    frames_at,
    is_doubtful,
    wrong_probes,
)

from tools.moveit_messages import KINDS, build
from tools.rig import PATIENCE
from vertex_ray_collision.geometry.poses import from_quaternions


@pytest.mark.parametrize("decoder", ["rclpy", "rosbags"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_monitor_has_moveits_poses_and_pairs(name, decoder):
    """With `rosbags`, this also holds replay's own lists of MoveIt's fields to moveit_msgs."""
    pytest.importorskip("rosbags")
    from vertex_ray_collision.moveit import recorded

    rig, exact = SceneRig() if decoder == "rclpy" else SceneRig(decode=recorded.decode), True
    for step in SCENARIOS[name]:
        topic, message = next(iter(step.items()))
        if topic in KINDS:
            rig.publish(topic, message)
        rig.frames = frames_at(step["joints"])
        for _ in range(3):  # a robot that comes back within tf_timeout would flip
            verdict = rig.tick(0.3)
        exact = exact and not is_doubtful(step)
        assert not wrong_probes(step, rig.pairs, exact)
        if exact:
            assert not verdict.causes
            for id, found in (step["world"] | step["attached"]).items():
                expected = from_quaternions(np.array([found["pose"]]))[0]
                if id != "<octomap>":
                    np.testing.assert_allclose(verdict.snapshot.pose(id), expected, atol=2e-4)
        elif not verdict.causes and name != "bad_shapes":  # where MoveIt drops a prism
            assert not wrong_probes(step, rig.pairs, exact=True)


def test_the_node_has_moveits_pairs_in_every_scenario(rig):
    """One node serves them all. Between two, a full scene puts everything back."""
    rig.frames = frames_at(UPRIGHT)
    node = rig.start({**PARAMETERS, "planning_scene": "own"})
    topics = [topic for topic in KINDS if topic != "monitored_planning_scene"]
    publishers = {topic: rig.publisher(KINDS[topic], topic) for topic in topics}
    client = rig.node.create_client(GetStateValidity, f"{node.name}/check_state_validity")
    rig.until(client.service_is_ready)
    node.reaches("clear")

    def ask(request):
        future = client.call_async(request)
        rig.until(future.done)
        answer = future.result()
        assert not (answer.valid and answer.contacts)
        assert all(c.header.frame_id == RECORDED["planning_frame"] for c in answer.contacts)
        pairs = sorted(sorted([c.contact_body_1, c.contact_body_2]) for c in answer.contacts)
        return pairs if pairs or answer.valid else None

    def send(topic, message):
        publishers[topic].publish(build(KINDS[topic], message))
        rig.wait(0.005)

    def move(joints):
        """A pose that is sent only once, between two others, is the sign of a second publisher."""
        rig.frames = frames_at(joints)
        rig.broadcast()
        rig.broadcast()

    def wait_for_moveits_pairs(step, exact):
        """The first requests may overtake the message."""
        deadline = time.monotonic() + PATIENCE
        while wrong := wrong_probes(step, ask, exact):
            assert time.monotonic() < deadline, (wrong, node.statuses[-1])
            rig.wait(0.05)

    for steps in SCENARIOS.values():
        send("planning_scene", START)
        exact = True
        for step in steps:
            topic, message = next(iter(step.items()))
            move(step["joints"])
            if topic in KINDS:
                send(topic, message)
            exact = exact and not is_doubtful(step)
            wait_for_moveits_pairs(step, exact)
