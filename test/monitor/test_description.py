"""The robot from the topic, beside the links that the parameters give."""

import re
from pathlib import Path

import pytest
from support import HERE, at, cube, link
from support.monitor_cell import ANY_MIDDLEWARE, ARM, CAMERA, IN_WALL, WALL, reasons

from tools.monitor_rig import MonitorRig, string_message

TOPIC = "robot_description"
CHASSIS = {"chassis": {"box": [0.3] * 3, "frame": "base", "xyz": [-1.0, 0.0, 0.0]}}


def cell(live=False, middleware=None, **parameters):
    rig = MonitorRig(
        {"obstacles": {"wall": WALL}, "fixed_frame": "world"} | parameters, live, middleware
    )
    rig.frames = {"base": ("world", HERE), "tool": ("base", IN_WALL), "camera": ("world", HERE)}
    return rig


@pytest.mark.parametrize(
    ("use", "states"),
    [
        ("auto", ["clear", "unknown", "collision"]),
        (True, ["unknown", "unknown", "collision"]),
    ],
)
def test_links_add_to_the_robot_on_the_topic(use, states):
    rig = cell(links=CHASSIS, use_robot_description=use)
    seen = [rig.tick().state]
    rig.set_publishers(TOPIC, "a")
    seen.append(rig.tick().state)
    rig.send(TOPIC, string_message(ARM), "a")
    assert [*seen, rig.states(0.04)[-1]] == states
    assert {body.name for body in rig.tick().snapshot.robot_bodies} == {"tool", "chassis"}


def test_the_topic_can_be_ignored():
    rig = cell(links=CHASSIS, use_robot_description=False)
    assert (TOPIC in rig.monitor.topics, rig.tick().state) == (False, "clear")


def test_nothing_is_clear_before_the_publishers_have_been_found():
    rig = cell(live=True, links=CHASSIS)
    states = rig.states(0.3)
    rig.set_publishers(TOPIC, "a")
    rig.send(TOPIC, string_message(ARM), "a")
    assert "clear" not in states + rig.states(1)


@ANY_MIDDLEWARE
@pytest.mark.parametrize("survivor", ["arm", "camera"])
def test_two_different_descriptions_name_both_publishers(middleware, survivor):
    rig, texts = cell(middleware=middleware), {"arm": ARM, "camera": CAMERA}
    rig.frames["tool"] = "base", at(0.5)

    def send(name):
        rig.send(TOPIC, string_message(texts[name]), name)

    rig.set_publishers(TOPIC, ["arm"])
    send("arm")
    assert rig.states(0.1)[-1] == "clear"
    rig.set_publishers(TOPIC, texts)
    send("camera")
    assert set(rig.states(1)) == {"unknown"}
    verdict = rig.tick()
    assert "(/arm, /camera) give different robots" in reasons(verdict)
    assert "tool" in verdict.snapshot

    rig.set_publishers(TOPIC, [survivor])
    assert rig.states(1.5)[-1] == "clear"
    assert ("tool" in rig.tick().snapshot) == (survivor == "arm")


def test_two_publishers_of_one_description_agree():
    rig = cell()
    rig.frames["tool"] = "base", HERE
    rig.set_publishers(TOPIC, "ab")
    rig.send(TOPIC, string_message(ARM), "a")
    assert rig.states(0.1)[-1] == "clear"
    rig.send(TOPIC, string_message(ARM), "b")
    assert set(rig.states(0.1)) == {"clear"}


@ANY_MIDDLEWARE
def test_a_camera_never_takes_the_place_of_the_arm_unasked(middleware):
    rig = cell(middleware=middleware)
    arm = ARM.replace(link("base"), link("base", cube(0.1)))
    rig.set_publishers(TOPIC, ["arm"])
    rig.send(TOPIC, string_message(arm), "arm")
    rig.states(0.1)
    rig.set_publishers(TOPIC, ["arm", "camera"])
    for _ in range(3):
        rig.send(TOPIC, string_message(CAMERA), "camera")
        assert set(rig.states(0.1)) == {"collision"}
    rig.set_publishers(TOPIC, ["camera"])
    assert set(rig.states(1.5)) == {"collision"}
    assert "the one that remains gives another" in reasons(rig.tick())


def test_a_file_that_is_set_again_is_read_again():
    Path("arm.urdf").write_text(ARM)
    rig = cell(robot_description="arm.urdf")
    rig.frames["tool"] = "base", at(0.5)
    assert rig.states(0.1)[-1] == "clear"
    Path("arm.urdf").write_text(re.sub('size="[^"]*"', 'size="2 2 2"', ARM))
    rig.set(padding=0.001)
    assert set(rig.states(0.1)) == {"clear"}
    rig.set(robot_description="arm.urdf")
    assert rig.states(0.1)[-1] == "collision"


def test_only_a_description_makes_up_for_an_unreadable_one():
    rig = cell()
    rig.frames["tool"] = "base", at(0.5)
    rig.send(TOPIC, string_message(ARM), "a")
    assert rig.states(0.1)[-1] == "clear"
    rig.send(TOPIC, string_message(ARM)[:40], "a")
    rig.tick()
    rig.set(robot_description_semantic='<robot name="test"/>')
    assert set(rig.states(0.2)) == {"unknown"}
    rig.send(TOPIC, string_message(ARM), "a")
    assert rig.states(0.1)[-1] == "clear"


def test_a_way_that_could_not_be_swept_for_a_new_robot_is_not_clear():
    rig = cell(robot_description=ARM, swept=True)
    rig.frames["tool"] = "base", at(0.5)
    assert rig.tick().state == "clear"
    rig.set(robot_description_semantic='<robot name="test"/>')
    states = []
    for step in range(4):
        rig.frames["tool"] = "base", at(0.5 if step % 2 else 2)  # through the wall each time
        states.append(rig.tick().state)
    assert "clear" not in states
