"""Link poses and limits for every kind of joint, against Pinocchio."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from support import SLIDER, at, cube, joint, link, urdf

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError, VertexRayWarning

EVERY_JOINT = urdf(
    *(link(name, cube(0.1)) for name in "abcdefgh"),
    joint("a", "b", "floating"),
    joint("b", "c", "planar", "0 0 1"),
    joint("c", "d", "continuous", "1 0 0", "0 3 4"),
    joint("d", "e", "prismatic", axis="0 -1 0"),
    joint(
        "e", "f", "prismatic", axis="1 0 0", extra='<mimic joint="to_e" multiplier="2" offset="1"/>'
    ),
    joint("f", "g", "prismatic", extra='<mimic joint="to_f" multiplier="-1"/>'),
    joint("g", "h", "fixed", "0 0 5"),
)


def test_every_joint_type():
    robot = Robot.load(EVERY_JOINT)
    floating = [f"to_b/{name}" for name in ("x", "y", "z", "yaw", "pitch", "roll")]
    assert robot.joint_names == [*floating, "to_c/x", "to_c/y", "to_c/theta", "to_d", "to_e"]
    poses = robot.link_poses([1, 2, 3, 0.3, 0.2, 0.1, 4, 5, 0.6, 0, 0.5])
    np.testing.assert_allclose(poses["b"], at(1, 2, 3, (0.1, 0.2, 0.3)), atol=1e-12)
    np.testing.assert_allclose(poses["c"], poses["b"] @ at(4, 5, 1, (0, 0, 0.6)), atol=1e-12)
    np.testing.assert_allclose(poses["h"], poses["d"] @ at(2, -0.5, 3), atol=1e-12)


def test_joint_values_are_recovered_from_link_poses():
    robot = Robot.load(EVERY_JOINT)
    for q in np.random.default_rng(0).uniform(-1.5, 1.5, (20, 11)):
        found = robot.kinematics.joint_values(robot.link_poses(q))
        np.testing.assert_allclose([found[name] for name in robot.joint_names], q, atol=1e-9)


@pytest.mark.parametrize(
    ("q", "words"),
    [
        ([0, 0], r"shape \(11,\)"),
        ([np.nan] * 11, "NaN"),
        ({"to_dd": 1}, "did you mean 'to_d'"),
        ({"to_d": "far"}, "numbers"),
        ({"to_f": 3}, "mimics 'to_e'"),
    ],
)
def test_bad_joint_values_are_refused(q, words):
    with pytest.raises(VertexRayError, match=words):
        Robot.load(EVERY_JOINT).link_poses(q)


def srdf_beside(path):
    candidates = sorted(path.parents[1].glob("srdf/*.srdf"))
    named = [srdf for srdf in candidates if path.stem.startswith(srdf.stem)]
    return (named or candidates or [None])[-1]


def test_all_example_robots_load_check_and_match_pinocchio(robots):
    pin = pytest.importorskip("pinocchio")
    from benchmarks.peers import pinocchio_q

    loaded = 0
    for path in sorted(robots.FOLDER.rglob("*.urdf")):
        try:
            model = pin.buildModelFromUrdf(str(path))
        except ValueError:
            continue
        robot = robots.load_quietly(path, srdf_beside(path), use_visuals=False)
        data = model.createData()
        written = ElementTree.fromstring(path.read_text().lstrip()).findall("link/collision")
        assert sum(map(len, robot.elements.values())) == len(written), path.name
        for q in robot.random_configurations(3, seed=0):
            pin.framesForwardKinematics(model, data, pinocchio_q(model, robot, q))
            for name, pose in robot.link_poses(q).items():
                theirs = data.oMf[model.getFrameId(name, pin.BODY)].homogeneous
                assert np.abs(pose - theirs).max() < 1e-9, (path.name, name)
        scene = Scene(robot)
        scene.add("everywhere", Mesh.box(100))
        engulfed = {c.names[0] for c in scene.check().contacts if c.names[1] == "everywhere"}
        assert engulfed == set(robot.elements), path.name
        loaded += 1
    assert loaded == 68


@pytest.mark.parametrize("seed", [-1, 1.5, "x", [-1]])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(VertexRayError, match="seed must be"):
        Robot.load(SLIDER).random_configurations(1, seed)


def test_velocity_limits_hold_for_mimic_joints_too():
    def limited(child, velocity, **options):
        return joint("base", child, **options).replace('velocity="1"', velocity)

    text = urdf(
        *map(link, ("base", "a", "b", "c", "d", "e")),
        limited("a", 'velocity="3"'),
        limited("b", 'velocity="4"', extra='<mimic joint="to_a" multiplier="-2"/>'),
        limited("c", 'velocity="0.5"', kind="continuous"),
        limited("d", 'velocity="0"'),
        limited("e", ""),
    )
    for robot in (Robot.load(text), pickle.loads(pickle.dumps(Robot.load(text)))):
        assert robot.velocity_limits.tolist() == [2, 0.5, np.inf, np.inf]
    with pytest.warns(VertexRayWarning, match="'to_a' gets no velocity limit"):
        Robot.load(text.replace('velocity="3"', 'velocity="3,5"'))
