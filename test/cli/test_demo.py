"""The demo's scenes and keys, on the real node and without ROS."""

import os
import pty
import re
import select
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from support import ROOT
from support.programs import program_without

from vertex_ray_collision.demo import keys, scenes
from vertex_ray_collision.demo.main import main

DEMO = [sys.executable, "-m", "vertex_ray_collision.demo.main"]


def changes(output):
    return re.findall(r"(?m)^ *[\d.]+ s  (.*?)\r?$", output)


def without_ros(*arguments):
    command = [*program_without("rclpy", "demo"), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_demo_runs_the_real_node_and_ends_by_itself(rig):
    demo = rig.run([*DEMO, *rig.ros_arguments()])
    assert demo.popen.wait(90) == 0
    assert {"clear", "collision: hand shelf", "collision: hand ring"} <= set(changes(demo.log))
    assert "Traceback" not in demo.log


def test_without_ros_the_demo_says_so_and_uses_the_library():
    demo = without_ros("--scene", "cubes")
    assert "ROS 2 is not installed" in demo.stdout
    assert changes(demo.stdout) == ["clear", "collision: sliding_cube fixed_cube"] * 2 + ["clear"]


def test_the_demo_takes_a_users_robot(robots):
    demo = without_ros("--urdf", str(robots.URDFS["Panda"]), "--package-path", str(robots.SHARE))
    assert any("panda_" in line and "shelf" in line for line in changes(demo.stdout))


@pytest.mark.filterwarnings("ignore:.*forkpty:DeprecationWarning")
def test_arrow_keys_steer_the_cube(rig):
    assert scenes.make("cubes").frames(0)["sliding_cube"][0, 3] == 2
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(
            sys.executable,
            [*DEMO, "--keys", *rig.ros_arguments()],
            {**os.environ, **rig.environment},
        )
    output, deadline = "", time.monotonic() + 60
    try:
        for count, typed in enumerate([b"", b"\x1b[D" * 8, b"\x1b[A" * 9], start=1):
            os.write(terminal, typed)
            while len(changes(output)) < count and time.monotonic() < deadline:
                output += (
                    os.read(terminal, 1024).decode()
                    if select.select([terminal], [], [], 1)[0]
                    else ""
                )
    finally:
        os.write(terminal, b"\x03")
        status = os.waitpid(pid, 0)[1]
        os.close(terminal)
    assert changes(output) == ["clear", "collision: sliding_cube fixed_cube", "clear"]
    assert status == 0


def nearest(output):
    return int(re.search(r"no nearer to anything than (-?\d+) mm", output)[1])


def test_the_guard_keeps_the_arm_off_the_shelf_and_a_box_that_only_the_camera_sees(rig):
    demo = rig.run([*DEMO, "--scene", "guard", *rig.ros_arguments()])
    assert demo.popen.wait(90) == 0
    told = " ".join(changes(demo.log))
    assert all(words in told for words in ("limited", "hand shelf", "hand camera", "free")), told
    # If the demo's robot stalls, the guard rightly keeps more room. The run without ROS, which is
    # in simulated time, bounds that from above.
    assert nearest(demo.log) >= 5


def test_the_guards_demo_runs_without_ros():
    demo = without_ros("--scene", "guard")
    assert {"free", "limited: hand shelf", "limited: hand camera"} <= set(changes(demo.stdout))
    assert 5 <= nearest(demo.stdout) <= 11


def test_two_guarded_arms_keep_off_each_other_and_the_ball(rig):
    from visualization_msgs.msg import MarkerArray

    view = (ROOT / "config" / "collision.rviz").read_text()
    topics = re.findall(r"Value: (\w+(?:/guard/\w+)?/markers)", view)
    drawn = [rig.watch(MarkerArray, topic, raw=True) for topic in topics]
    demo = rig.run([*DEMO, "--scene", "two_arms", *rig.ros_arguments()])
    rig.until(lambda: len(drawn) == 3 and all(drawn))
    rig.until(
        lambda: all(it in b"".join(drawn[0]) for it in (b"left/hand", b"right/hand", b"ball"))
    )
    assert demo.popen.wait(90) == 0
    told = " ".join(changes(demo.log))
    assert all(words in told for words in ("left/hand right/", " ball", "free")), told
    assert nearest(demo.log) >= 5


def test_a_key_drives_the_guarded_hand_until_it_is_no_longer_held(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(keys, "time", clock)
    terminal, typist = os.pipe2(os.O_NONBLOCK)
    keyboard, now = keys.Keyboard(terminal), 100.0
    try:
        assert not keyboard.hand_velocity().any()
        for typed, direction in (
            (b"\x1b[A", (0, 1, 0)),
            (b"\x1bOB", (0, -1, 0)),  # as a terminal in application mode sends it
            (b"\x1b[C", (1, 0, 0)),
            (b"\x1b[C\x1b[D", (-1, 0, 0)),
            (b"\x1b[5~", (0, 0, 1)),
            (b"\x1b[6~", (0, 0, -1)),
            (b"A", (0, 0, -1)),  # a letter is no arrow, so the key before still holds
            (b"", (0, 0, 0)),
        ):
            now += 0.3
            os.write(typist, typed)
            assert keyboard.hand_velocity() / 0.4 == pytest.approx(direction), typed
    finally:
        os.close(terminal)
        os.close(typist)


@pytest.mark.parametrize("other", [("--scene", "two_arms"), ("--urdf", "arm.urdf")])
def test_keys_are_refused_where_they_would_steer_nothing(other, capsys):
    assert main(["--keys", *other]) == 2
    assert "leave out" in capsys.readouterr().err
