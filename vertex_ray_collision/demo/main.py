"""The `collision_demo` executable."""

import argparse
import contextlib
import importlib.util
import math
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import yaml

from ..answers.verdict import check_at
from ..errors import VertexRayError
from ..geometry.poses import IDENTITY
from ..geometry.resources import IMPORT_ROOT
from ..inputs.configured import load_scene
from ..robot.xacro_expansion import split_assignments
from ..ros import main as node_main
from ..settings import parameters as settings
from . import guarded_cell, keys, scenes, two_arms
from .narrator import Narrator
from .scenes import DemoScene

_PATIENCE = 60.0  # seconds for the node's first answer


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="collision_demo", description="Runs the node on a moving scene and prints its answers."
    )
    parser.add_argument("--scene", choices=scenes.NAMES, default="arm")
    parser.add_argument("--urdf", default="", help="your own robot; name:=value words go to xacro")
    parser.add_argument("--srdf", default="", help="its SRDF")
    parser.add_argument("--package-path", action="append", default=[], metavar="FOLDER")
    parser.add_argument(
        "--y-up", action=argparse.BooleanOptionalAction, help="turn its glTF meshes to Z-up"
    )
    parser.add_argument("--keys", action="store_true", help="steer the cube, or the guarded arm")
    parser.add_argument("--duration", type=float, help="seconds, or inf; default: one round")
    parser.add_argument("--no-node", action="store_true", help="the node is started elsewhere")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the demo, and returns 0, or 2 if it could not run."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    xacro_args, own_words = split_assignments(words[:split])
    options, ros_arguments = _parser().parse_args(own_words), words[split:]
    duration = options.duration or (math.inf if options.keys else scenes.PERIOD)
    try:
        if options.keys and options.urdf:
            raise VertexRayError("--keys steers the cube; leave out --urdf")
        if options.keys and options.scene == "two_arms":
            raise VertexRayError("the two arms have their own commanders; leave out --keys")
        name = scenes.chosen(options.scene, options.keys)
        scene = scenes.make(
            name, options.urdf, options.srdf, options.package_path, xacro_args, options.y_up
        )
        if importlib.util.find_spec("rclpy") is None and not options.keys:
            print("ROS 2 is not installed here, so the scene runs through the library alone.")
            _run_without_ros(name, scene, min(duration, scenes.PERIOD))
            return 0
        with contextlib.ExitStack() as stack:
            keyboard = stack.enter_context(keys.keyboard()) if options.keys else None
            if keyboard:
                print(keys.GUARD_HELP if name == "guard" else keys.HELP, flush=True)
            _run(name, scene, keyboard, duration, not options.no_node, ros_arguments)
    except (VertexRayError, ImportError) as error:
        return node_main.give_up("collision_demo", error)
    return 0


def _run(
    name: str,
    scene: DemoScene,
    keyboard: keys.Keyboard | None,
    duration: float,
    start_node: bool,
    ros_arguments: list[str],
) -> None:
    with node_main.ros_session() as running, contextlib.ExitStack() as stack:
        from rclpy.executors import SingleThreadedExecutor

        from .driver import Driver, FrameDriver, GuardedDriver
        from .guard_driver import OneArmDriver
        from .two_arms_driver import TwoArmsDriver

        node = None
        if start_node:
            node = stack.enter_context(_node_process(scene.parameters, ros_arguments))
        driver: Driver
        if name == "two_arms":
            driver = TwoArmsDriver()
        elif name == "guard":
            driver = OneArmDriver(keyboard.hand_velocity if keyboard else None)
        else:
            driver = FrameDriver(keyboard.frames if keyboard else scene.frames)
        executor = SingleThreadedExecutor()
        stack.callback(driver.destroy_node)
        stack.callback(executor.shutdown)
        executor.add_node(driver)
        deadline = time.monotonic() + _PATIENCE
        while running() and driver.elapsed < duration:
            executor.spin_once()
            if node and node.poll() is not None and running():
                raise VertexRayError("the node has stopped; see its message above")
            if driver.elapsed == 0 and time.monotonic() > deadline:
                raise VertexRayError(f"no answer after {_PATIENCE:g} s: {driver.waiting_for}")
        if isinstance(driver, GuardedDriver):
            _tell_nearest(driver.nearest)


@contextlib.contextmanager
def _node_process(
    parameters: dict[str, Any], ros_arguments: list[str]
) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump({"/**": {"ros__parameters": parameters}}, file)
        file.flush()
        command = [sys.executable, "-m", node_main.__name__, *ros_arguments]
        command += ["--ros-args", "--params-file", file.name, "--log-level", "error"]
        with subprocess.Popen(command, cwd=IMPORT_ROOT) as process:
            try:
                yield process
            finally:
                process.send_signal(signal.SIGINT)


def _run_without_ros(name: str, scene: DemoScene, duration: float) -> None:
    if name in scenes.GUARDED:
        cell = two_arms if name == "two_arms" else guarded_cell
        _tell_nearest(cell.run_in_library(scene.parameters["guard.max_acceleration"], duration))
        return
    loaded, narrator = load_scene(settings.parse(scene.parameters)), Narrator()
    for seconds in np.arange(0, duration, 1 / 30).tolist():
        verdict = check_at(loaded, {"world": IDENTITY, **scene.frames(seconds)})
        narrator.tell(seconds, verdict.state, [" ".join(pair) for pair in verdict.colliding_pairs])


def _tell_nearest(metres: float) -> None:
    print(f"The arm came no nearer to anything than {1000 * metres:.0f} mm.", flush=True)


if __name__ == "__main__":
    sys.exit(main())
