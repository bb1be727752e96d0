"""The guard's thread, and what its controllers share."""

import threading
import time
from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ..control.path import require_scipy
from ..control.traffic import Traffic
from ..inputs.source import Context
from ..world.state import WorldState
from .guard_commands import serve_hold
from .guard_controller import GuardedController
from .guard_status import GuardStatus, Overview
from .guard_wiring import WiringWatch
from .inbox import JointInbox
from .threads import Threads
from .topics import HOLD

_LOOK_PERIOD = 0.1  # seconds between looks at the graph
_SHORTEST_PAUSE = 0.00002  # even when late, others need the interpreter too


class GuardTopics:
    """Runs the guard in its own thread, which takes no lock that the ticker holds.

    Raises:
        VertexRayError: The options do not fit each other, or a robot that the parameters give.
    """

    def __init__(
        self, node: Node, threads: Threads, context: Context, warn: Callable[[str], None]
    ) -> None:
        require_scipy()
        settings = context.settings
        self._states = JointInbox(node, settings)
        self._watches: list[WiringWatch] = []
        self._controllers: list[GuardedController] = []
        overview = traffic = None
        if settings.guards[0].name:
            overview, traffic = Overview(node, context), Traffic()
            serve_hold(node, HOLD, self._hold_all)
        for options in settings.guards:
            with options.about():
                watch = WiringWatch(node, options, settings.of_robots, self._watches)
                if options.joints and (context.scene.robot or not settings.reads_description_topic):
                    watch.given.limits_for(context.scene.robot)
            self._watches.append(watch)
            status = GuardStatus(node, threads, context, warn, options, overview)
            self._controllers.append(GuardedController(node, context, watch, status, traffic))
        self.actions = [it.commands.action for it in self._controllers if it.commands.action]
        node.create_timer(_LOOK_PERIOD, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def see(self, world: WorldState) -> None:
        """Take the world as it stands, in the ticker's thread."""
        for controller in self._controllers:
            controller.see(world)

    def run(self, stopping: threading.Event) -> None:
        """Guard until `stopping` is set, and then until the robot is at rest."""
        while not all(controller.is_done for controller in self._controllers):
            for controller in self._controllers:
                controller.turn(stopping.is_set(), self._take_states)
            pause = min(controller.pause() for controller in self._controllers)
            time.sleep(max(pause, _SHORTEST_PAUSE))

    def close(self) -> None:
        """Take the guard's last state off the screen."""
        for controller in self._controllers:
            controller.status.close()

    def _look(self) -> None:
        for watch in self._watches:
            watch.look()

    def _hold_all(self, service: str, is_held: bool) -> None:
        for controller in self._controllers:
            controller.commands.hold(service, is_held)

    def _take_states(self) -> None:
        """Each controller goes by the joints of all."""
        for state in self._states.take():
            for controller in self._controllers:
                controller.measure(state)
