"""What the monitor says of other joint values holds once the robot is there."""

import json

import numpy as np
import pytest
from support import CASES, at

from tools.monitor_rig import MonitorRig, joint_frames
from vertex_ray_collision import Robot

URDF = json.loads((CASES / "moveit" / "scenes.json").read_text())["urdf"]
ROBOT = Robot.load(URDF)
UPRIGHT = np.zeros(len(ROBOT.joint_names))
FOLDED = {"elbow": 2.2, "pitch": 1.6}  # what is 0.3 m beyond the hand is then in the column


def rig_with_load(frame, **more):
    """The recorded arm, and a box 0.3 m beyond its hand."""
    load = {"box": [0.1] * 3, "frame": frame, "xyz": [0.0, 0.0, 0.3]}
    post = {"box": [0.1] * 3, "frame": "base", "xyz": [0.3, 0.0, 0.3]}
    rig = MonitorRig({"robot_description": URDF, "obstacles": {"load": load, "post": post}, **more})
    rig.frames = joint_frames(ROBOT, UPRIGHT)
    rig.send_tf({"bracket": ("hand", at())}, topic="/tf_static")
    rig.frames["tag"] = "hand", at()
    assert rig.tick().state == "clear"
    return rig


def pairs(contacts):
    return {frozenset(c.names) for c in contacts}


@pytest.mark.parametrize("frame", ["hand", "bracket"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"padding": 0.03, "self_padding": 0.0},
        {"pair_padding": ["lo* column 0.1", "upper load 0.05"]},
        {"ignore_pairs": ["load base"], "self_collision": False},
    ],
    ids=str,
)
def test_an_obstacle_that_is_fixed_to_a_link_moves_with_it(frame, options):
    rig = rig_with_load(frame, **options)
    what_if = rig.monitor.state().what_if()
    found = set()
    for q in ROBOT.random_configurations(40, seed=0):
        rig.frames = joint_frames(ROBOT, q)
        for _ in range(2):  # until a place that it comes back from no longer counts
            rig.tick(0.3)
        there = pairs(rig.tick().contacts)
        assert pairs(what_if.contacts(q)) == there
        found |= there
    assert {"load", "column"} in found


@pytest.mark.parametrize(("frame", "collides"), [("hand", True), ("tag", False)])
def test_an_obstacle_on_a_moving_frame_below_a_link_stays_where_it_is(frame, collides):
    assert rig_with_load(frame).monitor.state().scene().is_colliding(FOLDED) == collides
