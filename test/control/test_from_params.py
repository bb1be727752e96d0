"""The library's scene and guard, made from the node's parameter file."""

import numpy as np
import pytest
import yaml
from support import GANTRY, at, cube, joint, link, urdf, written

from vertex_ray_collision import VertexRayError, guard_from_params, scene_from_params

WALL = {"box": [0.1, 9.0, 1.0], "frame": "rail", "xyz": [1.06, 0.0, 0.0]}  # the cube touches at 1
GUARD = {"controller": "arm", "max_acceleration": 5.0}


def cell(robot=GANTRY, wall=None, **keys):
    given = {"robot_description": str(written("robot.urdf", robot)), "guard": GUARD}
    given |= {"obstacles": {"wall": WALL | (wall or {})}} | keys
    given = {key: value for key, value in given.items() if value}
    return written("cell.yaml", yaml.safe_dump({"/**": {"ros__parameters": given}}))


def test_the_guard_stops_at_the_files_padding_and_margin_within_its_speed():
    guard = guard_from_params(cell(padding=0.1, guard=GUARD | {"margin": 0.2, "max_velocity": 0.5}))
    way = [np.zeros(2)]
    for _ in range(200):
        way.append(guard.follow([0, 2], way[-1], dt=0.02).position)
    assert 0.68 < way[-1][1] < 0.8
    assert np.diff(way, axis=0).max() / 0.02 == pytest.approx(0.5)


def test_ignored_pairs_and_carried_things_are_kept():
    assert scene_from_params(cell()).is_colliding([0, 1.05])
    assert not scene_from_params(cell(ignore_pairs=["cube wall"])).is_colliding([0, 1.05])
    tool = {"sphere": 0.1, "frame": "cube", "carried": True}
    scene = scene_from_params(cell(obstacles={"wall": WALL, "tool": tool}))
    assert scene.check_configurations([[0, 0.8], [0, 0.95]]).tolist() == [False, True]


def test_a_frame_that_is_no_link_is_placed_by_hand():
    scene = scene_from_params(cell(wall={"frame": "map"}), frames={"map": at(1)})
    assert scene.clearance().distance == pytest.approx(2)


def test_only_the_files_joints_are_moved_each_within_its_controllers_limits():
    own = {"joints": ["to_cube"], "max_acceleration": 2.0}
    assert guard_from_params(cell(guard=own)).limits.velocity.tolist() == [0, 1]
    both = {"x": own, "y": {"joints": ["to_carriage"], "max_acceleration": 3.0}}
    guard = guard_from_params(cell(guard={"controllers": both}))
    assert guard.limits.acceleration.tolist() == [3, 2]


def test_several_robots_stand_on_their_bases():
    robot = urdf(link("rail"), link("cube", cube(0.2)), joint("rail", "cube"))
    file = cell(robot, robots=["a", "b"], fixed_frame="a/rail", obstacles={}, guard={})
    scene = scene_from_params(file, frames={"b/rail": at(1)})
    assert list(scene.robot.joint_names) == ["a/to_cube", "b/to_cube"]
    assert scene.clearance().distance == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"wall": {"frame": "map"}}, "say where it is with frames={'map': pose}"),
        ({"wall": {"frame": "cube"}}, "which moves; set carried: true"),
        ({"sensors": {"eye": {"topic": "/points"}}}, "only the node reads it"),
        ({"robot_description": ""}, "names no URDF"),
        ({"guard": {}}, "has no section `guard`"),
        ({"guard": GUARD | {"max_velocity": [1.0, 2.0]}}, "give `joints`"),
        ({"paddings": 0.1}, "did you mean 'padding'"),
    ],
)
def test_what_the_library_cannot_know_is_refused(keys, message):
    with pytest.raises(VertexRayError) as caught:
        guard_from_params(cell(**keys))
    assert message in str(caught.value)
