"""How the commands take a robot: xacro arguments, standard input, named poses and glTF."""

import json
from pathlib import Path

import pytest
import trimesh
from support import CASES, SLIDER, cube, joint, link, urdf
from support.programs import run_cli

# Two 0.1 m cubes that slide along x. The gap between them is `gap` + to_b - to_a - 0.1.
PAIR = urdf(
    link("rail"),
    link("a", cube(0.1)),
    link("b", cube(0.1)),
    joint("rail", "a", "prismatic", axis="1 0 0"),
    joint("rail", "b", "prismatic", xyz="$(arg gap) 0 0", axis="1 0 0"),
)
SRDF = urdf(
    '<group name="both"><joint name="to_a"/><joint name="to_b"/></group>',
    '<group_state name="home" group="both">',
    '<joint name="to_a" value="-$(arg gap)"/><joint name="to_b" value="1"/></group_state>',
    '<group_state name="up" group="a"><joint name="to_a" value="1"/></group_state>',
    '<group_state name="up" group="both"><joint name="to_a" value="-2"/></group_state>',
)
CHECK = "check pair.xacro gap:=1 --srdf pair.srdf.xacro --json"


@pytest.fixture
def run():
    Path("pair.xacro").write_text(PAIR)
    Path("pair.srdf.xacro").write_text(SRDF)

    return lambda line, piped="": run_cli(*line.split(), piped=piped)


def distance(result):
    status, out, err = result
    assert status == 0, err
    return pytest.approx(json.loads(out)["clearance"]["distance"])


@pytest.mark.parametrize(
    "line",
    [
        "check pair.xacro gap:=2 --json",
        "check gap:=2 pair.xacro --json",
        "gap:=2 check pair.xacro --json",
        "check pair.xacro --joints 0 0 gap:=1 --json gap:=2",
    ],
)
def test_xacro_arguments_go_anywhere(run, line):
    assert distance(run(line)) == 1.9


def test_xacro_arguments_add_to_and_override_the_parameter_file(run):
    Path("p.yaml").write_text("/**: {ros__parameters: {xacro_args: ['gap:=3']}}")
    assert distance(run("check pair.xacro --params p.yaml --json")) == 2.9
    assert distance(run("check pair.xacro --params p.yaml --json gap:=2")) == 1.9


def test_inspect_and_srdf_take_arguments(run):
    path = CASES / "files" / "needs_argument.urdf.xacro"
    assert "2 x 1 x 1" in run(f"inspect {path} side:=2")[1]
    assert '<robot name="test"' in run("srdf pair.xacro gap:=1 --samples 100")[1]
    for command in ("check", "inspect", "srdf"):
        status, _, err = run(f"{command} {path}")
        assert (status, "side:=VALUE" in err) == (2, True)


def test_a_urdf_from_standard_input(run):
    plain = PAIR.replace("$(arg gap)", "4")
    assert distance(run("check - --json", plain)) == 3.9
    assert distance(run("check - gap:=2 --json", PAIR)) == 1.9
    assert "to_a, to_b" in run("inspect -", plain)[1]
    assert '<robot name="test"' in run("srdf - --samples 100", plain)[1]
    for piped in ("", "pair.xacro"):
        status, _, err = run("check - gap:=1", piped)
        assert (status, "standard input holds no XML" in err) == (2, True)


@pytest.mark.parametrize(
    ("joints", "gap"),
    [("home", 2.9), ("home to_b=2", 3.9), ("to_b=2 home", 2.9), ("home both/up", 3.9)],
)
def test_named_poses(run, joints, gap):
    assert distance(run(f"{CHECK} --joints {joints}")) == gap


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{CHECK} --joints hom", "did you mean 'home'"),
        (f"{CHECK} --joints up", "a/up, both/up"),
        (f"{CHECK} --joints home 1", "'home' is not a number"),
        ("check pair.xacro gap:=1 --joints home", "--srdf"),
    ],
)
def test_a_pose_that_is_not_there_is_refused_with_the_choices(run, line, words):
    status, _, err = run(line)
    assert (status, words in err) == (2, True)


def test_a_value_outside_its_limits_is_checked_with_a_warning(run):
    result = run(f"{CHECK} --joints 0 90")
    assert distance(result) == 90.9
    assert result[2] == "warning: joint 'to_b' is at 90 m, outside its limits of -3 to 3\n"
    assert run(f"{CHECK} --joints -3 3")[2] == ""


def test_inspect_lists_groups_and_poses(run):
    line = "inspect pair.xacro gap:=1 --srdf pair.srdf.xacro"
    report = json.loads(run(f"{line} --json")[1])
    assert report["groups"] == {"both": ["to_a", "to_b"]}
    assert report["named_poses"]["home"] == {"to_a": -1, "to_b": 1}
    assert "both: to_a, to_b" in run(line)[1]
    assert "home: to_a=-1 to_b=1" in run(line)[1]


def test_gltf_is_turned_upright_by_itself_and_in_a_urdf_on_request(run, monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    trimesh.creation.box([1, 2, 3]).export("box.glb")
    Path("box.urdf").write_text(urdf(link("a", '<mesh filename="box.glb"/>')))
    for line in ("box.urdf", "box.urdf --no-y-up", "box.glb --no-y-up"):
        assert "1 x 2 x 3" in run(f"inspect {line}")[1]
    for line in ("box.urdf --y-up", "box.glb"):
        assert "1 x 3 x 2" in run(f"inspect {line}")[1]


def test_check_prints_the_depth_of_overlaps_only(run):
    status, out, _ = run("check pair.xacro gap:=0.07")
    assert (status, out.splitlines()[2:4]) == (
        1,
        ["clearance: 0.000000 m", "depth: 0.030000 m between a and b"],
    )
    for line, depth in (("gap:=0.07", 0.03), ("gap:=0.11 --padding 0.02", 0)):
        (contact,) = json.loads(run(f"check pair.xacro --json {line}")[1])["contacts"]
        assert contact["depth"] == pytest.approx(depth)


def test_a_joint_that_is_left_out_stays_within_its_limits(run):
    Path("slider.urdf").write_text(SLIDER.replace('lower="-3"', 'lower="1"'))
    Path("wall.yaml").write_text(
        "/**: {ros__parameters: {obstacles: {wall: {box: [0.02, 1.0, 1.0], frame: rail}}}}"
    )
    assert distance(run("check slider.urdf --params wall.yaml --json")) == 0.98
