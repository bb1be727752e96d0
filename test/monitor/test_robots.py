"""The parameter `robots`: several descriptions, posed by TF, in one scene."""

import json
import math
import re

import numpy as np
import pytest
import yaml
from support import at, names, random_pose, written
from support.two_arms import ARM, BASES, OUT, UP, URDF, arm_frames, frames

from tools.monitor_rig import MonitorRig, dotted, string_message
from vertex_ray_collision import Robot, Scene, VertexRayError
from vertex_ray_collision.answers import trajectories
from vertex_ray_collision.answers.observation import observation_of
from vertex_ray_collision.cli.main import main
from vertex_ray_collision.control.options import GuardOptions
from vertex_ray_collision.sensing.reach import reach_of
from vertex_ray_collision.settings.parameters import parse
from vertex_ray_collision.wire import joints
from vertex_ray_collision.wire.cdr import SECOND

BOTH = {"robots": ["left", "right"]}
GIVEN = {**BOTH, "robot_description": URDF, "fixed_frame": "world"}
LEFT = tuple(f"left/{name}" for name in ARM.joint_names)


def started(given=GIVEN, left=UP, right=UP, **options):
    rig = MonitorRig(given, **options)
    rig.frames = frames(left, right)
    rig.states(3 if options else 0.1)
    return rig


def first_cause(verdict):
    assert verdict.state == "unknown"
    return str(verdict.causes[0])


def test_the_monitor_answers_as_the_library_does_wherever_the_bases_go():
    rig, random, seen = started({**GIVEN, "swept": False}), np.random.default_rng(0), set()
    robot = rig.tick().robot
    for seed in range(12):
        bases = {name: random_pose(random, 0.2) for name in BASES}
        bases["right"] = bases["right"] if seed else at(0.3, rpy=(0.4, math.pi / 2, 0))
        left, right = ARM.random_configurations(2, seed)
        rig.frames = frames(left, right, bases)
        rig.tick(1.0)
        verdict, own = rig.tick(), rig.monitor.state().scene()
        scene = Scene(Robot.join({name: (ARM, pose) for name, pose in bases.items()}))
        expected = names(scene.check(np.r_[left, right]))
        assert sorted(verdict.colliding_pairs) == sorted(expected) and verdict.robot is robot
        assert own.robot.joint_names == scene.robot.joint_names and names(own.check()) == expected
        others = scene.robot.random_configurations(20, seed)
        assert own.clearances(others, 0.1) == pytest.approx(scene.clearances(others, 0.1), abs=1e-5)
        seen.add(verdict.state)
    assert seen == {"clear", "collision"}


@pytest.mark.parametrize(
    ("prefix", "in_urdf", "given"),
    [("{}/", False, {}), ("{}_", False, {}), ("{}_", True, {}), ("arm_{}.", False, None)],
)
def test_descriptions_come_on_topics_and_prefixes_are_found(prefix, in_urdf, given):
    if given is None:
        given = {f"robots.{name}.frame_prefix": prefix.format(name) for name in BASES}
    rig = MonitorRig(BOTH | given)
    rig.frames = frames(UP, UP, prefix=prefix)
    for name in BASES:
        assert f"{name}/robot_description: no robot yet" in first_cause(rig.tick())
        named = rf'\1="{name}_'
        text = re.sub(r'(link name|parent link|child link)="', named, URDF) if in_urdf else URDF
        rig.send(f"{name}/robot_description", string_message(text))
        rig.states(0.1)
    verdict = rig.tick()
    assert (verdict.state, verdict.frame) == ("clear", prefix.format("left") + "base")
    rig.frames = frames(OUT, OUT, prefix=prefix)
    assert rig.tick().state == "collision"


@pytest.mark.parametrize("lost", ["right/base", "right/forearm", "left/"])
def test_a_robot_that_tf_lacks_or_stops_giving_is_unknown(lost):
    rig, everything = MonitorRig(GIVEN), frames(UP, UP)
    some = {frame: it for frame, it in everything.items() if not frame.startswith(lost)}
    for sent, state in ((some, "unknown"), (everything, "clear"), (some, "unknown")):
        rig.frames = sent
        assert rig.states(0.6)[-1] == state
    with pytest.raises(VertexRayError):
        rig.monitor.state().scene()
    assert observation_of(rig.tick(), GuardOptions(LEFT)).scene is None


@pytest.mark.parametrize(("given", "state"), [({}, "unknown"), ({"frame_prefix": ""}, "clear")])
def test_plain_frames_are_not_guessed_to_be_those_of_a_prefixed_robots_twin(given, state):
    rig = MonitorRig(GIVEN | {f"robots.right.{key}": it for key, it in given.items()})
    rig.frames = {name: it for name, it in frames(UP, UP).items() if name.startswith("left/")}
    rig.frames |= {"base": ("world", at(5)), **arm_frames("", UP)}
    assert rig.states(0.2)[-1] == state


def test_two_robots_on_the_same_frames_are_unknown():
    rig = MonitorRig(GIVEN | {"ignore_pairs": ["left/* right/*"]})
    rig.frames = {"base": ("world", at()), **arm_frames("", UP)}
    assert "are both on the frame 'base'" in first_cause(rig.tick())


def test_a_robot_that_is_slow_to_report_hides_no_collision():
    rig = started(right=OUT)
    rig.frames = {f: it for f, it in frames(OUT, OUT).items() if f.startswith("left/")}
    assert rig.tick().state == "collision"


@pytest.mark.parametrize("flipping", list(BASES))
def test_a_base_that_flips_is_checked_in_each_place(flipping):
    far = BASES | {flipping: at(0, 3)}
    rig = started(left=OUT, right=UP)
    for step in range(20):
        rig.frames = frames(OUT, UP, far if step % 2 else BASES)
        assert rig.tick().state == "clear"
    world = rig.monitor.state()
    q = world.robot.kinematics.vector({"right/lift": 0.6, "right/elbow": 1.0}, world.joint_values())
    assert ("left/hand", "right/forearm") in [it.names for it in world.what_if().contacts(q)]


def test_a_misspelt_link_that_is_to_be_kept_off_is_unknown():
    rig = MonitorRig(BOTH | {"pair_padding": ["left/hnad right/* 0.1", "left/7 right/* 0.1"]})
    rig.frames = frames(UP, UP)
    for name in BASES:
        rig.send(f"{name}/robot_description", string_message(URDF))
    rig.states(0.1)
    assert "did you mean 'left/hand'" in first_cause(rig.tick()) and len(rig.tick().causes) == 1


def test_a_relay_without_its_driver_is_unknown():
    rig = started(live=True)
    assert rig.tick().state == "clear"
    rig.set_publishers("right/joint_states/sources", ["driver"])
    assert re.match("right/joint_states: .* default values of turn", first_cause(rig.tick()))

    def drive():
        state = joints.encode_state(ARM.joint_names, rig.now, np.array(UP), np.zeros(4))
        rig.send("right/joint_states/sources", state, "driver")
        rig.send("right/joint_states", state)

    assert rig.states(0.6, drive)[-1] == "clear"
    assert list(rig.monitor.state().joints.measured) == [f"right/{it}" for it in ARM.joint_names]


def test_each_robot_has_its_own_srdf_and_carries_its_own_things():
    srdf = '<robot name="a"><disable_default_collisions link="hand"/></robot>'
    tool = {"sphere": 0.05, "frame": "right/hand", "xyz": [0.0, 0.0, 0.1], "carried": True}
    given = {"robots.right.robot_description_semantic": srdf, "obstacles": {"tool": tool}}
    pairs = started(GIVEN | given).tick().snapshot.pairs()
    assert {("left/base", "left/hand"), ("left/hand", "right/hand"), ("left/hand", "tool")} <= {
        *pairs
    }
    assert {("right/base", "right/hand"), ("right/hand", "tool")}.isdisjoint(pairs)


@pytest.mark.parametrize(("right", "state"), [(UP, "clear"), (OUT, "collision")])
def test_a_trajectory_of_one_arm_is_checked_against_the_other(right, state):
    rig, rest = started(right=right), np.zeros(4)
    request = joints.encode_trajectory(
        LEFT, [(0, np.array(UP), rest), (SECOND, np.array(OUT), rest)]
    )
    assert trajectories.answer(request, rig.monitor.state(), 0.1)[0].message == state


def test_the_guard_and_the_sensors_get_each_base_where_tf_has_it():
    rig = started(GIVEN | {"guard": {"joints": list(LEFT), "max_acceleration": 5.0}})
    rig.frames = frames(UP, OUT, BASES | {"right": at(4, 1, rpy=(0, 0, 2))})
    verdict = rig.tick()
    others = observation_of(verdict, GuardOptions(LEFT)).others
    wanted = {"world:left/x": -0.5, "world:right/x": 4, "world:right/yaw": 2, "right/lift": 0.6}
    assert {name: others[name] for name in wanted} == pytest.approx(wanted)
    *center, radius = reach_of(verdict.snapshot, 0.0)
    assert math.dist(center, (4, 1, 0)) + 1 < radius


def test_the_command_line_takes_the_same_file(capsys):
    written("cell.yaml", yaml.safe_dump({"/**": {"ros__parameters": BOTH}}))
    command = ["check", str(written("arm.urdf", URDF)), "--params", "cell.yaml", "--json"]
    assert main(command) == 2 and "--frame right/base X Y Z" in capsys.readouterr().err
    command += ["--frame", "right/base", *["1", "0", "0", "0", "0", "3.14"], "--joints"]
    assert main([*command, *map(str, UP + OUT)]) == 0
    capsys.readouterr()
    assert main([*command, *map(str, OUT + OUT)]) == 1
    assert json.loads(capsys.readouterr().out)["contacts"][0]["names"][1].startswith("right/")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"robots": ["left", "/left"]}, "given twice"),
        ({"robots": ["left arm"]}, "no namespace"),
        ({"robots": {"left": {"frame_prefix": "l/"}}}, "list the namespaces"),
        ({**BOTH, "robots.left.prefix": "l/"}, "frame_prefix"),
        ({**BOTH, "frame_prefix": "l/"}, "robots.<name>.frame_prefix"),
        ({**BOTH, "planning_scene": "follow"}, "MoveIt's scene is of one URDF"),
    ],
)
def test_bad_parameters_are_refused(given, words):
    with pytest.raises(VertexRayError, match=words):
        parse(dotted(given))
