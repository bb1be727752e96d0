"""Several robots as one."""

import pickle

import numpy as np
import pytest
from support import ROOT, at, cube, joint, link, names, random_pose, urdf, written
from support.urdfs import as_visuals

from vertex_ray_collision import Guard, Mesh, Robot, Scene, VertexRayError, VertexRayWarning

ARM = Robot.load(ROOT / "vertex_ray_collision/demo/data/arm.urdf")
POST = urdf(
    link("base", cube(0.1)),
    link("jaw", cube(0.02)),
    link("twin", cube(0.02)),
    joint("base", "jaw", "prismatic", "0 0 0.2", "1 0 0"),
    joint("base", "twin", "prismatic", "0 0 0.3", "1 0 0", '<mimic joint="to_jaw" offset="0.1"/>'),
)
SRDF = """<robot name="test"><disable_default_collisions link="base"/>
<group name="hand"><joint name="to_jaw"/></group>
<group_state name="open" group="hand"><joint name="to_jaw" value="0.5"/></group_state></robot>"""


def two(robot, x, other=None):
    return Robot.join({"left": (robot, at()), "right": (other or robot, at(x))})


def across(scene):
    return {(a, b) for a, b in scene.pairs if a.startswith("left/") and b.startswith("right/")}


def test_names_follow_the_order_given_and_meshes_are_shared():
    post = Robot.load(POST, SRDF)
    robot = pickle.loads(pickle.dumps(Robot.join({"z": (post, at()), "a": (ARM, at(2))})))
    assert robot.parts == {"z": ("z/to_jaw",), "a": tuple(f"a/{it}" for it in ARM.joint_names)}
    assert robot.joint_names == [*robot.parts["z"], *robot.parts["a"]] and ARM.parts == {}
    assert robot.groups == {"z/hand": ["z/to_jaw"]}
    both = two(post, 1)
    assert both.named_poses["right/open"] == {"right/to_jaw": 0.5}
    assert both.named_poses["open"] == {"left/to_jaw": 0.5, "right/to_jaw": 0.5}
    assert both.elements["left/jaw"][0].mesh is both.elements["right/jaw"][0].mesh
    poses = both.link_poses({"right/to_jaw": 0.5})
    assert (poses["left/twin"][0, 3], poses["right/twin"][0, 3]) == pytest.approx((0.1, 1.6))


def test_joined_arms_find_what_one_arm_finds_among_the_links_of_the_other():
    random, found = np.random.default_rng(0), 0
    for _ in range(40):
        left, right = random_pose(random, 0.15), random_pose(random, 0.15)
        scene = Scene(Robot.join({"left": (ARM, left), "right": (ARM, right)}))
        q, other = ARM.random_configurations(2, int(random.integers(1000)))
        alone = Scene(ARM)
        expected = {
            (f"{side}/{a}", f"{side}/{b}")
            for side, own in (("left", q), ("right", other))
            for a, b in names(alone.check(own))
        }
        alone.configure(self_collision=False)
        alone.set_base_pose(left)
        for name, pose in ARM.link_poses(other).items():
            for i, it in enumerate(ARM.elements.get(name, ())):
                alone.add(f"right/{name}#{i}", it.mesh, right @ pose @ it.body_from_mesh)
        expected |= {(f"left/{a}", b.partition("#")[0]) for a, b in names(alone.check(q))}
        assert set(names(scene.check(np.r_[q, other]))) == expected
        found += bool(expected)
    assert 10 < found < 40


@pytest.mark.parametrize("self_collision", [True, False])
def test_nothing_automatic_skips_a_pair_across_robots(self_collision):
    with pytest.warns(VertexRayWarning):
        others = Robot.load(POST, SRDF), Robot.load(as_visuals(POST))
    for other in others:
        scene = Scene(two(other, 0.09, Robot.load(POST)), self_collision=self_collision)
        assert len(across(scene)) == 9
        assert names(scene.check()) == [("left/base", "right/base")]
        assert scene.is_colliding([0, 0]) and scene.check_configurations([[0, 0]]).all()
        assert scene.check_motion([0, 0], [0, 0.01]).names == ("left/base", "right/base")
        assert scene.check_trajectory([0, 1], [[0, 0], [0, 0.01]]).colliding
        assert scene.distances().distances[0] == pytest.approx(-0.01, abs=1e-4)


def test_robots_keep_the_padding_of_obstacles_from_each_other():
    scene = Scene(two(Robot.load(POST), 0.19), padding=0.1, self_padding=0.0)
    assert names(scene.check([0, 0.1])) == [("left/base", "right/base")]
    scene.configure(padding=0.0, self_padding=0.095, self_collision=False)
    assert not scene.check()


def test_each_robot_keeps_its_own_pairs():
    bare = urdf(link("foot"), link("arm", cube(0.1)), joint("foot", "arm"))
    robots = {"a": Robot.load(POST, SRDF), "b": Robot.load(POST), "c": ARM, "d": Robot.load(bare)}
    scene = Scene(Robot.join({name: (robot, at()) for name, robot in robots.items()}))
    for name, robot in robots.items():
        own = [(a[2:], b[2:]) for a, b in scene.pairs if a[0] == b[0] == name]
        assert own == Scene(robot).pairs
    assert ("b/base", "d/arm") in scene.pairs


def test_an_object_is_handed_over():
    scene = Scene(two(Robot.load(POST), 1))
    scene.add("part", Mesh.box(0.1), at(0.05), parent="left/jaw")
    scene.set_joints([0.4, -0.495])
    assert names(scene.check()) == [("right/jaw", "part")]
    scene.pad("part", "right/j*", -0.006)
    assert not scene.check()
    scene.attach("part", "right/jaw")
    assert names(scene.check()) == [("left/jaw", "part")]
    scene.attach("part", "right/jaw", ["left/jaw"])
    assert not scene.check()
    scene.ignore("left/*", "right/*")
    assert not across(scene)


def test_joined_robots_join_and_a_base_may_float():
    post = Robot.load(POST)
    robot = Robot.join({"cell": (two(post, 0.09), at(y=1)), "cart": (post, None)})
    assert list(robot.parts) == ["cell/left", "cell/right", "cart"]
    assert robot.parts["cell/right"] == ("cell/right/to_jaw",)
    assert robot.parts["cart"] == ("cart/to_jaw",)
    scene = Scene(robot)
    assert names(scene.check()) == [("cell/left/base", "cell/right/base")]
    assert ("cell/left/base", "cart/base") in names(scene.check({"world:cart/y": 0.95}))


def test_one_joint_limits_file_serves_each_robot():
    entry = "{{has_acceleration_limits: true, max_acceleration: {}}}".format
    path = written("limits.yaml", f"joint_limits: {{to_jaw: {entry(1)}, right/to_jaw: {entry(4)}}}")
    for target, velocity in (([1, 0], [0.01, 0]), ([0, 1], [0, 0.04])):
        guard = Guard(Scene(two(Robot.load(POST), 5)), joint_limits=path, timeout=60)
        assert guard.follow(target, [0, 0], 0.01).velocity == pytest.approx(velocity)


@pytest.mark.parametrize(
    ("robots", "words"),
    [
        ({}, "expected {name"),
        ([ARM, ARM], "expected {name"),
        ({"left": ARM}, r"robot 'left': expected \(robot, pose\)"),
        ({"left": ("arm.urdf", at())}, "a Robot first"),
        ({"left": (ARM, 2 * at())}, "robot 'left': .*pose"),
        ({"left arm": (ARM, at())}, "must be a word"),
        ({"a": (ARM, at()), "a/b": (ARM, at())}, "rename one"),
    ],
)
def test_bad_input_is_named(robots, words):
    with pytest.raises(VertexRayError, match=words):
        Robot.join(robots)
