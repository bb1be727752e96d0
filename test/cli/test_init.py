"""The command `init`. Its file is judged by what the node's own code makes of it."""

import io
import os
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from support import SLIDER, cube, joint, link, urdf, written
from support.urdfs import as_xacro

from tools.monitor_rig import MonitorRig, root_frames
from vertex_ray_collision import scene_from_params
from vertex_ray_collision.cli.main import main
from vertex_ray_collision.demo.scenes import DATA
from vertex_ray_collision.inputs.configured import load_scene
from vertex_ray_collision.settings import parameters, params_file

ARM = str(DATA / "arm.urdf")
LIMITS = """
default_velocity_scaling_factor: 0.1
joint_limits:
  turn: {has_velocity_limits: true, max_velocity: 0.7, has_acceleration_limits: true, max_acceleration: 3}
  lift: {has_acceleration_limits: true, max_acceleration: 4.0}
  elbow: {has_acceleration_limits: false, max_acceleration: 0}
"""  # noqa: E501
CONTROLLERS = """
moveit_simple_controller_manager:
  controller_names: [spare, upper, hand]
  spare: {type: FollowJointTrajectory, default: false, joints: [turn, lift, elbow]}
  upper: {type: FollowJointTrajectory, default: true, joints: [lift, turn]}
  hand: {type: GripperCommand, joints: [wrist]}
"""
SRDF = '<robot name="arm"><disable_collisions link1="base" link2="hand" reason="Never"/></robot>'


def init(*words):
    """Returns the parameters, as read from another working directory."""
    assert main(["init", *map(str, words)]) == 0
    path = Path("cell.yaml").absolute()
    os.chdir(written("elsewhere/empty", "").parent)
    return params_file.read(path, "/vertex_ray_collision")


def limits_of(given):
    """The velocity and the acceleration of each guarded joint."""
    settings = parameters.parse(given)
    robot, found = load_scene(settings).robot, {}
    for guard in settings.guards:
        limits = guard.limits_for(robot)
        for name in guard.joints:
            index = robot.joint_names.index(name)
            found[name] = limits.velocity[index], limits.acceleration[index]
    return found


def state_at(given, q):
    rig = MonitorRig(given)
    rig.frames = root_frames(rig.monitor.context.scene.robot, q)
    return rig.states(1)[-1]


def moveit_config(**files):
    files = {
        "arm.srdf": SRDF,
        "joint_limits.yaml": LIMITS,
        "moveit_controllers.yaml": CONTROLLERS,
    } | {f"{name}.yaml": text for name, text in files.items()}
    for name, text in files.items():
        written(f"src/arm_moveit_config/config/{name}", text)
    return "src/arm_moveit_config"


def test_a_panda_may_close_its_gripper_but_not_fold_its_wrist_into_its_arm(robots, capsys):
    given = init(robots.URDFS["Panda"])
    ready = dict(zip((f"panda_joint{i}" for i in (2, 4, 6)), (-0.8, -2.4, 1.6), strict=True))
    assert given["ignore_pairs"] == ["panda_leftfinger panda_rightfinger"]
    assert (state_at(given, ready), state_at(given, {})) == ("clear", "collision")
    assert list(limits_of(given)) == [f"panda_joint{i}" for i in range(1, 8)]
    assert "touch at rest, and stay checked" in capsys.readouterr().err


def test_what_is_commented_out_works_too(robots):
    init(robots.URDFS["Panda"])
    text = Path("../cell.yaml").read_text()
    for start in ("- ", "obstacles:", "  table:", "controller:"):
        text = text.replace(f"# {start}", start)
    given = params_file.read(written("edited.yaml", text), "/vertex_ray_collision")
    assert state_at(given, {}) == "clear"
    assert {"obstacles.table.box", "guard.controller"} <= given.keys()


def test_baxters_links_that_always_touch_are_ignored(robots):
    given = init(robots.FOLDER / "baxter_description/urdf/baxter.urdf")
    assert state_at(given, {}) == "clear"
    assert state_at(given | {"ignore_pairs": None}, {}) == "collision"
    assert len(limits_of(given)) == 15  # the head and two arms, without the fingers


@pytest.mark.parametrize("where", ["{}", "{}/config", "arm_moveit_config"])
def test_moveit_gives_the_srdf_the_limits_and_the_controller(where):
    given = init(ARM, "--moveit-config", where.format(moveit_config()), "--package-path", "src")
    assert given["robot_description_semantic"].endswith("config/arm.srdf")
    assert (given["guard.controller"], "guard.max_acceleration" in given) == ("upper", False)
    assert limits_of(given)["turn"] == (0.7, 3.0)
    assert list(limits_of(given)) == ["lift", "turn"]


def test_moveit_is_found_beside_the_urdf_and_its_srdf_by_the_robots_name():
    written("src/arm_support/package.xml", "<name>arm_support</name>")
    for name in ("arm", "test", "test_2"):
        written(f"src/arms/srdf/for_{name}.srdf", f'<robot name="{name}"/>')
    given = init(written("src/arm_support/urdf/a.urdf", SLIDER), "--moveit-config", "arms")
    assert given["robot_description_semantic"].endswith("for_test.srdf")


def test_the_example_table_is_under_a_raised_base():
    parts = [link("world"), link("base", (cube(0.1), "0 0 0.05")), link("arm", cube(0.1))]
    parts += [joint("world", "base", "fixed", "0 0 0.75"), joint("base", "arm", xyz="0 0 0.3")]
    init(written("raised.urdf", urdf(*parts)))
    text = Path("../cell.yaml").read_text().replace("# obst", "obst").replace("#   tab", "  tab")
    nearest = scene_from_params(written("edited.yaml", text)).clearance()
    assert (set(nearest.names), nearest.distance) == ({"base", "table"}, pytest.approx(0.005))


def test_a_robot_that_collides_at_rest_is_told_a_clear_pose(capsys):
    parts = [link("rail", cube(0.5)), link("carriage", (cube(0.1), "0 0 2"))]
    parts += [link("cube", cube(0.5)), link("tip")]
    parts += [joint("rail", "carriage", "prismatic", axis="0 1 0")]
    parts += [joint("carriage", "cube", "prismatic", axis="1 0 0"), joint("cube", "tip")]
    init(written("gantry.urdf", urdf(*parts)))
    warning = capsys.readouterr().err
    assert "sampling" not in warning  # no bar, since this is no terminal
    words = warning.split("finds the robot clear with ")[1].split()
    check = ["check", "--params", "../cell.yaml"]
    assert (len(words), main(check), main(check + words)) == (2, 1, 0)


def test_a_limit_that_moveit_lacks_is_a_cautious_guess():
    given = init(ARM, "--moveit-config", moveit_config(), "--controller", "spare")
    assert [acceleration for _, acceleration in limits_of(given).values()] == [3.0, 4.0, 1.0]


def test_a_controller_that_moveit_lacks_names_its_own_joints():
    given = init(ARM, "--moveit-config", moveit_config(), "--controller", "/left/other")
    (guard,) = parameters.parse(given).guards
    assert (guard.controller, guard.joints, guard.max_acceleration) == ("/left/other", (), (1.0,))


def test_several_controllers_share_the_guard():
    two = CONTROLLERS.replace("GripperCommand", "FollowJointTrajectory")
    given = init(ARM, "--moveit-config", moveit_config(moveit_controllers=two))
    assert [it.controller for it in parameters.parse(given).guards] == ["upper", "hand"]
    assert {name: it[1] for name, it in limits_of(given).items()} == {
        "lift": 4,
        "turn": 3,
        "wrist": 1,
    }


def test_without_moveits_own_list_ros2_controls_is_taken():
    manager = "controller_manager: {ros__parameters: {update_rate: 100, arm: {type: KIND}}}"
    text = manager.replace("KIND", "joint_trajectory_controller/JointTrajectoryController")
    text += "\narm: {ros__parameters: {joints: [turn, lift]}}"
    folder = moveit_config(moveit_controllers="trajectory_execution: {}", ros2_controllers=text)
    given = init(ARM, "--moveit-config", folder)
    assert (given["guard.controller"], given["guard.joints"]) == ("arm", ["turn", "lift"])


def test_xacro_with_arguments():
    text = as_xacro(SLIDER.replace("0.02 0.02 0.02", "$(arg side) 1 1"))
    given = init(written("my robot/slider.urdf.xacro", text), "side:=0.25")
    robot = load_scene(parameters.parse(given)).robot
    np.testing.assert_allclose(robot.elements["cube"][0].mesh.size, [0.25, 1, 1])


def test_a_urdf_on_standard_input_is_left_to_the_topic(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SLIDER.encode())))
    assert "robot_description" not in init("-")
    assert "there is no pair to check yet" in capsys.readouterr().err


def test_wheels_and_a_floating_base_are_not_guarded_and_a_missing_speed_is_guessed():
    parts = [link(name, cube(0.1)) for name in ("world", "wheel", "arm")]
    parts += [joint("world", "wheel", "continuous"), joint("world", "arm", xyz="1 0 0")]
    parts += [link("free"), joint("world", "free", "floating")]
    given = init(written("cart.urdf", urdf(*parts).replace('velocity="1"', "")))
    assert limits_of(given) == {"to_arm": (0.5, 1.0)}


NAMES = "y", "1e3", "a: #b", "größe, [x]", "it's\\"
ODD = urdf(
    *(link(name, cube(1)) for name in NAMES),
    *(joint(*pair).replace(f"to_{pair[1]}", pair[0]) for pair in pairwise(NAMES)),
)


def test_names_stay_text_for_the_real_node(rig):
    given = init(written("odd.urdf", ODD))
    assert tuple(limits_of(given)) == NAMES[:-1]
    text = Path("../cell.yaml").read_text().replace("# obstacles:", "obstacles:")
    text = text.replace("#   table:", "  table:").replace("-0.03]", "-3.0]")
    rig.frames = root_frames(load_scene(parameters.parse(given)).robot, {})
    rig.start(text).reaches("clear")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o kept.yaml", "kept.yaml exists, and is not replaced"),
        ("-o dangling", "dangling exists"),
        ("-o absent/cell.yaml", "cannot write absent/cell.yaml"),
        ("--moveit-config absent_config", "package 'absent_config' was not found"),
        ("--moveit-config .", "has no SRDF and no joint_limits.yaml"),
        ("--moveit-config two", "several SRDFs (a.srdf, b.srdf); choose with --srdf"),
        ("--moveit-config odd", "expected `controller_names`"),
        ("--moveit-config other", "controller upper: unknown joint 'lifts'; did you mean 'lift'"),
        ("--controller a-b", "must be a controller's name"),
    ],
)
def test_bad_input_writes_nothing(words, message, capsys):
    kept = written("kept.yaml", "mine")
    Path("dangling").symlink_to("nowhere")
    for name in ("two/a.srdf", "two/b.srdf", "odd/a.srdf", "other/a.srdf"):
        written(name, SRDF)
    written("odd/moveit_controllers.yaml", "controller_names: [arm]")
    written("other/moveit_controllers.yaml", CONTROLLERS.replace("[lift,", "[lifts,"))
    assert main(["init", ARM, *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert (kept.read_text(), Path("cell.yaml").exists()) == ("mine", False)
