"""The markers that the node draws for RViz."""

import signal
import sys
from functools import partial

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from std_msgs.msg import String
from support import HERE, at, guarded, probe_scene
from support.markers import Screen, array, obstacle, points_of
from visualization_msgs.msg import Marker, MarkerArray

from tools.rig import LATCHED
from vertex_ray_collision.demo import scenes
from vertex_ray_collision.display.style import COLORS, NAMESPACES, OBSTACLE_COLORS
from vertex_ray_collision.ros import rviz


def namespaces(screen):
    return {ns for ns in NAMESPACES if screen[ns]}


def test_the_picture_follows_the_verdict(rig):
    node = rig.start(probe_scene())
    screen = Screen(rig.watch(MarkerArray, f"{node.name}/markers"))

    def shows(state, extra, texts):
        shown = [m.text for ns in ("nearest", "labels") for m in screen[ns] if m.text]
        return (
            screen.colors() == {"probe": COLORS[state], "wall": OBSTACLE_COLORS[state]}
            and namespaces(screen) == {"bodies", "rays"} | extra
            and shown == texts
        )

    ids = set()
    for x, *picture in [
        (0, "clear", set(), []),
        (0.85, "near", {"nearest"}, ["probe to wall: 50 mm"]),
        (0.95, "collision", {"hit_rays", "hit_points", "way_out", "labels"}, ["probe hits wall"]),
        (None, "unknown", {"labels"}, ["unknown: probe"]),
    ]:
        rig.frames = {} if x is None else {"probe": ("world", at(x))}
        rig.until(partial(shows, *picture))
        for arrow in screen["way_out"]:
            start, tip = points_of(arrow)[:2]
            np.testing.assert_allclose(tip - start, [-0.05, 0, 0], atol=1e-5)
        ids |= {marker.id for marker in screen["bodies"]}
    assert len(ids) == 2
    assert {marker.header.frame_id for marker in screen["bodies"]} == {"world"}


def test_a_late_rviz_gets_everything_and_what_vanishes_is_deleted(rig):
    rig.frames = {"probe": ("world", HERE)}
    node = rig.start(probe_scene())
    early = Screen(rig.watch(MarkerArray, f"{node.name}/markers"))
    obstacles = rig.publisher(MarkerArray, f"{node.name}/obstacles")
    obstacles.publish(array(obstacle(xyz=(0, 2, 0))))
    rig.until(lambda: "box/0" in early.colors())
    rig.wait(0.6)
    late = Screen(rig.watch(MarkerArray, f"{node.name}/markers"))
    rig.until(lambda: len(late["rays"]) == len(late["bodies"]) == 3)
    obstacles.publish(array(obstacle(action=Marker.DELETE)))
    rig.until(lambda: len(late["rays"]) == len(late["bodies"]) == 2)


def test_the_demo_cubes_are_red_and_blue_then_both_magenta(rig):
    node = rig.start(scenes.make("cubes").parameters)
    screen = Screen(rig.watch(MarkerArray, f"{node.name}/markers"))
    for x, colors in ((1.01, [(1, 0, 0), (0, 0, 1)]), (1.0, [(1, 0, 1)] * 2)):
        rig.frames = {"sliding_cube": ("world", at(x))}
        rig.until(
            lambda colors=colors: (
                [screen.colors().get(n) for n in ("sliding_cube", "fixed_cube")] == colors
            )
        )
    assert len(points_of(screen["hit_points"][0])) >= 8


def test_markers_outlive_a_fast_clock_and_go_at_ctrl_c_while_it_stands(rig):
    rig.sim_time, rig.sim_step, rig.frames = 10**9, 2 * 10**8, guarded.frames(guarded.START)
    node = rig.start(guarded.parameters() | {"use_sim_time": True})
    main, guard = (
        Screen(rig.watch(MarkerArray, f"{node.name}/{topic}"), speed=100)
        for topic in ("markers", "guard/markers")
    )
    rig.until(lambda: main["bodies"] and guard["state"])
    rig.until(lambda: all(m.lifetime.sec >= 9 for m in main["bodies"] + guard["state"]))
    (text,) = guard["state"]
    assert text.scale.x == pytest.approx(text.scale.z / 2)
    rig.sim_step = 0
    node.process.popen.send_signal(signal.SIGINT)
    rig.until(lambda: not namespaces(main) and not guard["state"])


def test_rviz_is_started_in_the_frame_of_a_robot_that_comes_later(rig):
    node = rig.start({})
    prefix = [sys.executable, "-m", rviz.__name__]
    started, stopped = (rig.run([*prefix, "echo", "-d", *rig.ros_arguments()]) for _ in range(2))
    rig.until(lambda: rig.node.count_subscribers(f"{node.name}/status") == 3)
    assert stopped.stop() == 0
    assert "-d" not in stopped.log + started.log
    urdf = String(data=(scenes.DATA / "arm.urdf").read_text())
    rig.publisher(String, "robot_description", LATCHED).publish(urdf)
    rig.until(lambda: "-f base -d --ros-args" in started.log)
