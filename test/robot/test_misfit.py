"""Link poses that the joints can give fit, and those that they cannot are found."""

import numpy as np
import pytest
from support import at, cube, joint, link, urdf

from vertex_ray_collision import Robot
from vertex_ray_collision.robot.misfit import JointMisfit

LIMITS = '<limit lower="0.5" upper="6" velocity="1" effort="1"/>'
ROBOT = Robot.load(
    urdf(
        *(link(name, cube(0.1)) for name in "abcdefg"),
        joint("a", "b", "fixed", xyz="0 0 0.2"),
        f'<joint name="turn" type="revolute"><parent link="b"/><child link="c"/>'
        f'<origin xyz="0.1 0 0" rpy="1 2 3"/><axis xyz="0 1 0"/>{LIMITS}</joint>'
        f'<joint name="slide" type="prismatic"><parent link="c"/><child link="d"/>'
        f'<axis xyz="0 1 0"/>{LIMITS}</joint>'
        f'<joint name="geared" type="continuous"><parent link="c"/><child link="e"/>'
        f'<axis xyz="0 1 0"/><mimic joint="turn" multiplier="-0.7" offset="0.2"/></joint>'
        f'<joint name="jaw" type="prismatic"><parent link="c"/><child link="f"/>'
        f'<axis xyz="0 1 0"/>{LIMITS}<mimic joint="slide" multiplier="0.5"/></joint>'
        f'<joint name="free" type="floating"><parent link="a"/><child link="g"/></joint>',
    )
)


def misfits(robot, poses, tolerance=0.005):
    found = (JointMisfit(robot).find(poses, [name], tolerance) for name in poses)
    return {joint.child for joint in found if joint}


def test_all_joint_values_fit_in_any_frame():
    random, world = np.random.default_rng(0), at(4e5, 5e6, 3, (1, 2, 3))
    for q in random.uniform(0.5, 6, (100, len(ROBOT.joint_names))):
        poses = {name: world @ pose for name, pose in ROBOT.link_poses(q).items()}
        assert misfits(ROBOT, poses, 1e-6) == set()


@pytest.mark.parametrize("name", ["Panda", "Talos"])
def test_real_robots_fit(robots, name):
    robot = robots.load(name)
    for q in robot.random_configurations(10, seed=0):
        assert misfits(robot, robot.link_poses(q), 1e-9) == set()


@pytest.mark.parametrize(
    ("error", "found"),
    [
        (at(0.01), "bcdef"),
        (at(y=0.01), "bcef"),
        (at(0, 0, 0, (0.1, 0, 0)), "bcdef"),
        (at(0, 0, 0, (0, 0.1, 0)), "bdef"),
        (at(0.004), ""),
    ],
)
def test_an_error_is_found_unless_the_joint_explains_it(error, found):
    poses = ROBOT.link_poses(np.ones(len(ROBOT.joint_names)))
    for name in "bcdefg":
        joint = JointMisfit(ROBOT).find(poses | {name: poses[name] @ error}, [name], 0.005)
        assert (joint and joint.child) == (name if name in found else None)


def test_errors_add_up_along_a_chain_but_not_across_branches():
    poses = ROBOT.link_poses(np.ones(len(ROBOT.joint_names)))
    poses["b"] = at(0.002) @ poses["b"]
    poses |= {name: at(0.0045) @ poses[name] for name in "cdef"}
    assert misfits(ROBOT, poses) == set()
    poses |= {name: at(0.001) @ poses[name] for name in "cdef"}
    assert misfits(ROBOT, poses) == {"c"}


@pytest.mark.parametrize("kind", ["continuous", "revolute"])
def test_a_mimic_must_fit_some_turn_of_its_source(kind):
    joints = (
        f'<joint name="turn" type="{kind}"><parent link="a"/><child link="b"/>'
        '<limit lower="-7" upper="7" velocity="1" effort="1"/></joint>'
        f'<joint name="screw" type="prismatic"><parent link="a"/><child link="c"/>{LIMITS}'
        '<mimic joint="turn" multiplier="0.1"/></joint>'
    )
    robot = Robot.load(urdf(*(link(name, cube(0.1)) for name in "abc"), joints))
    for angle in np.linspace(-7, 7, 30):
        poses = robot.link_poses([angle])
        assert misfits(robot, poses, 1e-9) == set()
        assert misfits(robot, poses | {"c": poses["c"] @ at(0.03)}) == {"c"}


def test_a_link_without_a_pose_is_no_misfit():
    poses = ROBOT.link_poses(np.ones(len(ROBOT.joint_names)))
    del poses["b"]
    assert misfits(ROBOT, poses) == set()
