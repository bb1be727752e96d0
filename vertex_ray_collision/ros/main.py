"""The `collision_node` executable."""

import contextlib
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator

from ..errors import VertexRayError, explain
from .heap import return_large_blocks
from .threads import wait_for_others

_GRACE_SECONDS = 1.0  # for work on the side, at shutdown
_RESULT_SECONDS = 0.2  # for the results of goals that are aborted then
_SWITCH_SECONDS = 0.0005  # how long such work may hold the interpreter while a tick waits


def give_up(program: str, error: VertexRayError | ImportError) -> int:
    """Says in one line why a program cannot run, and returns its exit status."""
    cause = explain(error)
    if isinstance(error, ImportError):
        cause = (
            f"this needs ROS 2, and '{error.name}' cannot be imported. Source your ROS 2 install, "
            "such as /opt/ros/jazzy/setup.bash. The command `vertex-ray-collision` works without "
            "ROS."
        )
    print(f"{program}: {cause}", file=sys.stderr)
    return 2


@contextlib.contextmanager
def ros_session() -> Iterator[Callable[[], bool]]:
    """Starts rclpy, and gives a test for whether to go on. Ctrl-C only makes that test false, so
    that last messages can still be sent."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise VertexRayError(
            f"ROS refused the command line or a parameter file: {explain(error)}. In a list, write "
            "all numbers alike: [0.0, 0.5], not [0, 0.5]"
        ) from None
    try:
        yield lambda: not stop.is_set()
    finally:
        rclpy.try_shutdown()


def main() -> int:
    """0 after Ctrl-C, 2 for bad parameters or a missing ROS."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        with ros_session() as running:
            _spin(running)
    except (VertexRayError, ImportError) as error:
        return give_up("collision_node", error)
    return 0


def _spin(running: Callable[[], bool]) -> None:
    from rclpy.executors import SingleThreadedExecutor

    from .node import CollisionNode

    node, executor = CollisionNode(sys.argv), SingleThreadedExecutor()
    executor.add_node(node)
    if not node.has_sensors:  # each frame needs the same blocks again, and fresh pages are slow
        return_large_blocks()
    gc.freeze()  # a full collection through all the libraries would stall every thread for 0.1 s
    try:
        while running():
            executor.spin_once(timeout_sec=0.2)
        deadline = time.monotonic() + _RESULT_SECONDS * node.abort_goals()
        while time.monotonic() < deadline:
            executor.spin_once(timeout_sec=0.05)  # with a timeout that varies, rclpy never waits
    finally:
        node.sign_off()
        executor.shutdown()  # left to the collector, it may complain after ROS has gone
    if not wait_for_others(_GRACE_SECONDS):  # a long load or trajectory cannot be interrupted
        os._exit(0)
    node.destroy_node()


if __name__ == "__main__":
    sys.exit(main())
