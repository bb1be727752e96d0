"""`follow` through the real node, against a stand-in for move_group."""

import re
import sys

import pytest

pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")

from moveit_msgs.msg import JointConstraint, PlanningScene
from moveit_msgs.srv import GetPlanningScene, GetStateValidity
from support import ROOT
from support.moveit import BENT, CRATE, RECORDED, START, UPRIGHT, frames_at
from support.programs import program_without

from tools.move_group_stand_in import MoveGroup
from tools.moveit_messages import build, position, solid, validity_request

PAGE = (ROOT / "docs" / "moveit.md").read_text()
BEAM = solid("beam", [0.1] * 3, (0, 0, 0.65), "base")  # through the upright forearm
PART = [0.01, 0.1, 0.02]  # across both fingers


def test_a_late_start_a_grasp_a_release_a_crash_and_a_restart(rig):
    rig.frames = frames_at(UPRIGHT)
    move_group = MoveGroup(rig.node, RECORDED["srdf"], START, CRATE)
    (argument,) = re.findall(r"collision.launch.py (\w+):=(\w+)", PAGE)
    parameters = dict([argument, ("planning_scene_timeout", 2.0)])
    node = rig.start({"robot_description": RECORDED["urdf"], **parameters})
    node.reaches("clear")

    def ask(request):
        fields = {name: getattr(request, name) for name in request.get_fields_and_field_types()}
        answer = rig.call(GetStateValidity, f"{node.name}/check_state_validity", **fields)
        return answer.valid, [(c.contact_body_1, c.contact_body_2) for c in answer.contacts]

    (recipe,) = re.findall(r"```py\n(.*?)```", PAGE, re.DOTALL)
    client = rig.run([sys.executable, "-c", recipe, *rig.ros_arguments()])
    rig.until(lambda: client.popen.poll() is not None)
    assert client.log.startswith("not valid\nfore crate 0.07")
    assert ask(validity_request(BENT, "gripper")) == (True, [])  # a group of the latched SRDF
    constrained = validity_request(UPRIGHT)
    constrained.constraints.joint_constraints = [JointConstraint(joint_name="turn")]
    assert ask(constrained) == (False, [])

    move_group.add(solid("part", PART, (0, 0, 0.93), "base"))
    node.reaches("collision", "part")
    move_group.grasp(solid("part", PART, (0, 0, 0.1), "hand"), ["left", "right"])
    move_group.send_state()
    node.reaches("clear")
    rig.frames = frames_at(UPRIGHT | {"shoulder": -1.5708})
    move_group.add(solid("pin", [0.02] * 3, (-0.69, 0.05, 0.24), "base"))  # only the part is there
    node.reaches("collision", "part")
    move_group.release(solid("part", PART, (0, 0, 0.93), "base"))
    node.reaches("clear")
    assert ask(validity_request(UPRIGHT)) == (False, [("left", "part"), ("right", "part")])

    move_group.hang()
    node.reaches("unknown", "has not answered")
    assert ask(validity_request(UPRIGHT | {"shoulder": -0.5}))[0] is False
    restarted = MoveGroup(rig.node, RECORDED["srdf"], START, BEAM)  # the old one is still listed
    node.reaches("clear")
    assert ask(validity_request(UPRIGHT)) == (False, [("fore", "beam")])
    assert ask(validity_request(BENT)) == (True, [])
    restarted.stop()
    node.reaches("unknown", "nothing publishes monitored_planning_scene")


def test_the_node_has_move_groups_scene_beside_a_servo_that_serves_an_empty_one(rig):
    """Servo lacks what was added before it started, or through apply_planning_scene."""
    rig.frames = frames_at(UPRIGHT)
    empty = GetPlanningScene.Response(scene=build(PlanningScene, START))
    rig.node.create_service(GetPlanningScene, "get_planning_scene", lambda *_: empty)
    move_group = MoveGroup(rig.node, RECORDED["srdf"], START, BEAM)
    node = rig.start({"robot_description": RECORDED["urdf"], "planning_scene": "follow"})
    node.reaches("collision", "beam")
    assert all(flag.data for flag in node.flags)
    move_group.add(BEAM | {"pose": position(5)})
    node.reaches("clear")
    move_group.world["beam"] = BEAM  # and no diff comes
    node.reaches("collision", "beam")


def test_without_moveit_msgs_only_asking_for_a_planning_scene_fails(rig):
    program = program_without("moveit_msgs", "ros")
    rig.frames = frames_at(UPRIGHT)
    parameters = {"robot_description": RECORDED["urdf"]}
    refused = rig.launch({**parameters, "planning_scene": "own"}, "other", program)
    rig.start(parameters, program=program).reaches("clear")
    assert refused.wait() == 2
    (line,) = refused.log.splitlines()
    assert "planning_scene: own needs moveit_msgs" in line
