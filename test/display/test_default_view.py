"""What the shipped RViz configurations show of the demos, worked out without RViz."""

import math

import numpy as np
import pytest
import yaml
from support import HERE, ROOT

from vertex_ray_collision.answers.verdict import check_at
from vertex_ray_collision.demo import scenes
from vertex_ray_collision.display.drawing import Drawing
from vertex_ray_collision.geometry import poses
from vertex_ray_collision.inputs.configured import load_scene
from vertex_ray_collision.settings.parameters import parse
from vertex_ray_collision.wire.markers import Kind

# RViz 2 leaves 900 x 708 pixels of the configured window for a view that is 45 degrees high.
HALF_VIEW = np.array([450, 354])
FOCAL_LENGTH = HALF_VIEW[1] / math.tan(math.radians(22.5))


def camera_pose(config):
    """The orbit camera of a configuration, with x to the right, y up and z backwards."""
    text = (ROOT / "config" / f"{config}.rviz").read_text()
    view = yaml.safe_load(text)["Visualization Manager"]["Views"]["Current"]
    turn = math.pi / 2 - view["Pitch"], 0, view["Yaw"] + math.pi / 2
    focus = poses.from_rpy([view["Focal Point"][axis] for axis in "XYZ"], turn)
    return focus @ poses.from_rpy((0, 0, view["Distance"]))


def drawn(demo, time=0.0, **parameters):
    """Each marker of a demo, with its pose in the world."""
    settings = parse(demo.parameters | parameters)
    frames = {"world": HERE, **demo.frames(time)}
    return [
        (marker, frames[marker.frame] @ poses.from_quaternions(np.array([marker.pose]))[0])
        for marker in Drawing().markers(check_at(load_scene(settings), frames), settings)
    ]


@pytest.mark.parametrize(("scene", "config"), [("arm", "collision"), ("cubes", "cubes")])
@pytest.mark.parametrize("time", [0, 2, 3.8, 5, 6.3, 7.5])
def test_a_demo_stays_in_view_and_its_rays_are_wide_enough_to_see(scene, config, time):
    camera_from_world = poses.inverse(camera_pose(config))
    widths = []
    for marker, pose in drawn(scenes.make(scene), time):
        points = marker.points if len(marker.points) else np.zeros((1, 3))
        seen = poses.apply(camera_from_world @ pose, points)
        pixels_per_metre = FOCAL_LENGTH / -seen[:, 2:]
        assert (np.abs(seen[:, :2] * pixels_per_metre) < HALF_VIEW).all(), marker.text
        if marker.ns == "rays":
            widths.append(marker.scale[0] * pixels_per_metre.min())
    assert min(widths) > 0.5


@pytest.mark.parametrize("yaw", [0, 2, 4])
def test_rviz_paints_a_table_first_then_the_robot_then_its_rays(yaw):
    """RViz paints the see-through marker with the furthest origin first."""
    table = {"box": [3.0, 2.0, 0.05], "frame": "world", "xyz": [0.8, 0.0, -0.03]}
    demo = scenes.make("arm")
    markers = drawn(demo, 7.5, **{f"obstacles.table.{key}": table[key] for key in table})
    eye = (poses.from_rpy((0, 0, 0), (0, 0, yaw)) @ camera_pose("collision"))[:3, 3]
    markers.sort(key=lambda item: -np.linalg.norm(item[1][:3, 3] - eye))
    order = [(m.ns, m.text) for m, _ in markers]
    assert order.index(("bodies", "table")) < order.index(("bodies", "base"))
    assert order.index(("bodies", "base")) < order.index(("rays", "base"))
    marker, pose = markers[order.index(("bodies", "table"))]
    corners = poses.apply(pose, marker.points)
    np.testing.assert_allclose(corners.max(axis=0), [2.3, 1.0, -0.005], atol=1e-9)


def test_the_spaces_of_a_label_are_half_as_wide_as_it_is_high():
    (label,) = (m for m, _ in drawn(scenes.make("cubes"), 2.5) if m.kind == Kind.TEXT_VIEW_FACING)
    assert label.text == "sliding_cube hits fixed_cube"
    assert label.scale[0] == pytest.approx(label.scale[2] / 2)


def test_rviz_has_little_to_rebuild_on_each_frame_of_a_detailed_robot(robots):
    demo = scenes.make("arm", str(robots.URDFS["G1"]), package_paths=[str(robots.SHARE)])
    locked = [marker for marker, _ in drawn(demo, self_collision=False) if marker.frame_locked]
    points = {ns: sum(len(m.points) for m in locked if m.ns == ns) for ns in ("bodies", "rays")}
    assert 3000 < points["bodies"] / 3 <= 6000
    assert 100 < points["rays"] / 2 <= 500
