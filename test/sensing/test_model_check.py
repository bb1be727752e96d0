"""The model checks the sensor, and the node tells how well the two fit."""

import numpy as np
import pytest
from support import at, cube
from support.monitor_cell import why_unknown
from support.watched import CAMERAS, FAR_WALL, FLOOR, RAYS, XY_STAGE, Watched, modelled, render

from tools.sensor_messages import cloud_message, depth_message
from vertex_ray_collision import Mesh, Robot, Scene, Sensor, VertexRayError
from vertex_ray_collision.answers.health import Health
from vertex_ray_collision.answers.logbook import Logbook
from vertex_ray_collision.geometry.poses import inverse

ABOVE = CAMERAS["above"][1]
LINK_FROM_OPTICAL = at(rpy=(-np.pi / 2, 0, -np.pi / 2))
LARGE = XY_STAGE.replace(cube(0.04), cube(0.2))
PLATE = (0.54, 0, 0), (0.04, 0.2, 0.01)  # against the tool at (0.5, 0)


def shown(*boxes, tool=(0.5, 0, 0), side=0.2):
    return RAYS * render(ABOVE, [(tool, (side,) * 3), FLOOR, *boxes])[..., None]


def watching(text=LARGE):
    scene = Scene(Robot.load(text))
    scene.set_joints([0.5, 0])
    return scene, Sensor(scene, "eye")


@pytest.mark.parametrize(("text", "side"), [(XY_STAGE, 0.04), (LARGE, 0.2)])
@pytest.mark.parametrize(
    ("scale", "axes", "mount", "words"),
    [
        (8, at(), at(), "multiply its depth_scale by 0.125"),
        (0.25, at(), at(), "multiply its depth_scale by 4"),
        (1, at(), inverse(LINK_FROM_OPTICAL), "optical frame"),
        (1, LINK_FROM_OPTICAL, at(), "Gazebo"),
    ],
)
def test_a_wrong_unit_or_wrong_axes_are_named(text, side, scale, axes, mount, words):
    _, sensor = watching(text)
    with pytest.raises(VertexRayError, match=words):
        sensor.update(scale * shown(PLATE, side=side) @ axes[:3, :3].T, ABOVE @ mount, 0)
    sensor.update(shown(PLATE, side=side), ABOVE, 0)


@pytest.mark.parametrize("fault", ["eighths", "link frame", "x ahead", "none"])
def test_the_node_is_never_clear_of_a_plate_on_the_robot(fault):
    keys = {"type": "cloud"} if fault == "x ahead" else {}
    cell = Watched("above", [PLATE, FLOOR], (0.5, 0), **keys)
    rig = cell.rig
    rig.send_tf({"link": ("eye", inverse(LINK_FROM_OPTICAL))}, topic="/tf_static")
    cell.message = {
        "eighths": lambda depths: depth_message(8 * depths, "eye", rig.now),
        "link frame": lambda depths: depth_message(depths, "link", rig.now),
        "x ahead": lambda d: cloud_message(
            RAYS[..., [2, 0, 1]] * (1, -1, -1) * d[..., None], "eye", rig.now
        ),
        "none": cell.message,
    }[fault]
    cell.run(1)
    assert "clear" not in cell.states
    assert cell.states[-1] == ("collision" if fault == "none" else "unknown")


@pytest.mark.parametrize("kind", ["depth", "cloud"])
def test_frame_names_show_wrong_axes_where_no_model_is_in_view(kind):
    cell = Watched("wrist", [FAR_WALL], type=kind)
    rig = cell.rig
    frames = {"link": ("eye", inverse(LINK_FROM_OPTICAL)), "optical": ("link", LINK_FROM_OPTICAL)}
    rig.send_tf(frames, topic="/tf_static")
    along_x = RAYS @ LINK_FROM_OPTICAL[:3, :3].T
    cell.message = {
        "depth": lambda depths: depth_message(depths, "link", rig.now),
        "cloud": lambda depths: cloud_message(along_x * depths[..., None], "optical", rig.now),
    }[kind]
    cell.run(0.5)
    assert "ahead" in why_unknown(cell.verdicts[-1])


@pytest.mark.parametrize(
    ("mistaken", "words"),
    [
        (lambda points, pose: (points * (1, -1, -1), pose), "OpenGL"),
        (lambda points, pose: (points, inverse(pose)), "inverted"),
        (lambda points, pose: (points, at(*999 * pose[:3, 3]) @ pose), "millimetres"),
        (lambda points, pose: (points @ pose[:3, :3].T + pose[:3, 3], pose), "world's frame"),
    ],
)
def test_a_mistake_that_turns_the_view_from_the_model_is_named(mistaken, words):
    pose = at(0.1, -0.4, 0.6, (-2.5, 0.1, -0.7))
    points = RAYS * render(pose, [((0.5, 0, 0), (0.2,) * 3), FLOOR])[..., None]
    with pytest.raises(VertexRayError, match=words):
        watching()[1].update(*mistaken(points, pose), 0)


def test_a_camera_that_is_far_off_or_late_is_named():
    scene, sensor = watching()
    with pytest.raises(VertexRayError, match="sees through the robot; check its calibration"):
        sensor.update(shown(), at(0.25) @ ABOVE, 0)
    sensor.update(shown(), ABOVE, 0)
    scene.set_joints([0.75, 0])
    with pytest.raises(VertexRayError, match="time_offset"):
        sensor.update(shown(tool=(0.501, 0, 0)), ABOVE, 1)


def test_what_hides_the_robot_is_no_fault():
    _, sensor = watching()
    sensor.update(shown(((0.5, 0, 0.3), (1, 1, 0.01))), ABOVE, 0)
    assert sensor.fit.error is None


def test_a_solid_that_is_not_there_is_a_fence_once_the_sensor_has_seen_the_robot():
    scene, sensor = watching()
    scene.add("fence", Mesh.box((3, 3, 0.01)), at(z=0.3))
    scene.set_joints([2.5, 0])
    with pytest.raises(VertexRayError, match=r"sees through fence.*solid: false"):
        sensor.update(shown(tool=(2.5, 0, 0)), ABOVE, 0)
    for x in (0.5, 2.5):
        scene.set_joints([x, 0])
        sensor.update(shown(tool=(x, 0, 0)), ABOVE, x)


def test_a_wrist_camera_is_checked_by_a_modelled_wall():
    wall = (0.65, 0, 0), (0.1, 3, 3)
    cell = Watched("wrist", [wall], more=modelled(wall=wall), depth_scale=0.002)
    cell.run(0.5)
    assert "sees through wall" in why_unknown(cell.verdicts[-1])


@pytest.mark.parametrize(("depth_scale", "is_warning", "error"), [(1, False, 1), (1.025, True, 17)])
def test_the_node_logs_the_fit_once(depth_scale, is_warning, error):
    cell = Watched("above", [FLOOR], (0.5, 0), text=LARGE, depth_scale=depth_scale / 1000)
    cell.boxes.append(((0.5, 0, 0), (0.2,) * 3))
    context, lines = cell.rig.monitor.context, []
    logbook, health = Logbook(context, []), Health(context)
    for _ in range(3):
        cell.run(0.3)
        logbook.record(cell.verdicts[-1])
        health.record(cell.verdicts[-1], 0)
        lines += [line for line in logbook.lines() if "from the robot in the median" in line[1]]
    assert [warns for warns, _ in lines] == [is_warning]
    values = health.entry("", 1).values
    assert float(values["eye_fit_mm"]) == pytest.approx(error, abs=1)
    assert values["eye_fit"] == ("poor" if is_warning else "good")
