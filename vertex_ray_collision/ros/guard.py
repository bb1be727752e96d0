"""The guard's topics and clock. All decisions are made in control/supervisor.py."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from ..answers.sight import sight_of
from ..answers.verdict import Verdict
from ..control.options import JOINT_STATE, TRAJECTORY, VELOCITY, GuardOptions
from ..control.outputs import Point
from ..control.projection import Projector
from ..control.supervisor import Cycle, Sight, State, Supervisor
from ..errors import explain
from ..inputs.source import Context
from ..wire import joints
from ..wire.cdr import SECOND
from . import clocks
from .guard_commands import HOLD, GuardCommands
from .guard_status import GuardStatus
from .guard_wiring import Wiring, WiringWatch
from .inbox import JointInbox
from .threads import Threads

_LOOK_PERIOD = 0.1  # seconds between looks at the graph
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.0002, 0.02  # even when late, others need the interpreter too
_SIMULATED_PAUSE = 0.002  # between looks at a simulated clock
_SIMULATED_TICK = 0.05  # seconds by which that may advance at once
_LAST_REPEATS = 5  # of the last command, which a controller keeps for ever
_STALE = Sight(problem="the scene is unknown: the last check is stale; raise rate, or tf_timeout")


class GuardTopics:
    """Runs the guard in its own thread, which takes no lock that the ticker holds.

    Raises:
        VertexRayError: The options do not fit a robot that the parameters give.
    """

    def __init__(
        self,
        node: Node,
        threads: Threads,
        context: Context,
        options: GuardOptions,
        warn: Callable[[str], None],
    ) -> None:
        Projector()  # imports SciPy, which would hold up the first cycle
        if options.joints and (context.scene.robot or not context.settings.reads_description_topic):
            options.limits_for(context.scene.robot)
        self._node, self._context, self._options = node, context, options
        self._watch = WiringWatch(node, options)
        self._commands = GuardCommands(node)
        self.action = self._commands.action
        self._states = JointInbox(node, context.settings)
        self._status = GuardStatus(node, threads, context, warn)
        self._sight = Sight()
        self._supervisor: Supervisor | None = None
        self._is_simulated = False
        self._closing_shift: float | None = None  # from steady time to the clock that was in use
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(_LOOK_PERIOD, self._watch.look, clock=steady)

    def see(self, verdict: Verdict) -> None:
        """Take a tick's verdict, in the ticker's thread."""
        sight = sight_of(verdict, self._watch.wiring.options or self._options)
        if sight.scene is not None and (frames := self._commands.frames):
            found = self._context.tracker.fresh_poses(verdict.frame, {}, {it: it for it in frames})
            sight = replace(sight, frames={frame: found.get(frame) for frame in frames})
        self._sight = sight

    def run(self, stopping: threading.Event) -> None:
        """Guard until `stopping` is set, and then until the robot is at rest."""
        repeats = 0
        while repeats < _LAST_REPEATS:
            if stopping.is_set() and self._closing_shift is None:
                self._closing_shift = self._now() - _steady()  # a simulation may have ended too
            wiring, pause = self._watch.wiring, _LONGEST_PAUSE
            supervisor = self._supervisor_for(wiring)
            if supervisor is None:
                self._commands.discard(wiring.cut_off)
                self._status.report(Cycle(State.CUT_OFF, wiring.cut_off), self._sight, {}, "")
                repeats += stopping.is_set()
            else:
                if self._now() >= supervisor.output.due:
                    self._cycle(supervisor, wiring)
                    repeats += self._closing_shift is not None and supervisor.is_at_rest
                else:
                    with contextlib.suppress(Exception):  # the next cycle will meet it too
                        self._status.repeat()
                pause = supervisor.output.due - self._now()
            longest = _SIMULATED_PAUSE if self._is_simulated else _LONGEST_PAUSE
            time.sleep(min(max(pause, _SHORTEST_PAUSE), longest))

    def close(self) -> None:
        """Take the guard's last state off the screen."""
        self._status.close()

    def _now(self) -> float:
        if self._closing_shift is not None:
            return _steady() + self._closing_shift
        if self._is_simulated:
            return int(self._node.get_clock().now().nanoseconds) / SECOND
        return _steady()

    def _supervisor_for(self, wiring: Wiring) -> Supervisor | None:
        """Other options or another clock are taken up at rest, and a simulation's reset at once."""
        old, is_simulated = self._supervisor, self._context.settings.use_sim_time
        if old and self._now() > old.output.due - 1 - old.output.period:
            is_same = (old.options, self._is_simulated) == (wiring.options, is_simulated)
            if is_same or not old.is_at_rest:
                return old
        if wiring.options:
            if old:
                old.commander.end_trajectory("the controller or the clock has changed")
            self._is_simulated = is_simulated
            self._supervisor = Supervisor(wiring.options, self._now, _SIMULATED_TICK * is_simulated)
            self._commands.discard("the guard has only just started")  # of unknown age
            self._states.take()
        return self._supervisor

    def _cycle(self, supervisor: Supervisor, wiring: Wiring) -> None:
        """This never raises."""
        try:
            self._receive(supervisor, wiring)
        except Exception as error:
            supervisor.fail(error)
        sight = self._sight
        if sight.scene is not None and _steady() > sight.expires:
            sight = _STALE
        try:
            cycle = supervisor.cycle(sight, self._order(supervisor, wiring))
        except Exception as error:  # not even braking works
            supervisor.commander.end_trajectory(explain(error))
            self._supervisor = Supervisor(supervisor.options, self._now)
            self._supervisor.fail(error)
            still = np.zeros(len(supervisor.options.joints))
            halt = (Point(0, still, still),) * (supervisor.options.output == VELOCITY)
            cycle = Cycle(State.FAULT, explain(error), halt)
        try:
            if cycle.points:
                wiring.publisher.publish(self._encode(supervisor.options, cycle.points))
            self._status.report(cycle, sight, supervisor.measured(), wiring.advice)
        except Exception as error:
            supervisor.fail(error)

    def _receive(self, supervisor: Supervisor, wiring: Wiring) -> None:
        now = self._now()
        for state in self._states.take():
            supervisor.feedback.receive(state, now)
        self._commands.deliver(supervisor, wiring.commanders)

    def _order(self, supervisor: Supervisor, wiring: Wiring) -> tuple[State, str] | None:
        if wiring.cut_off:
            return State.IGNORED if wiring.is_inactive else State.CUT_OFF, wiring.cut_off
        if self._closing_shift is not None:
            return State.CLOSING, "the node is shutting down"
        if self._commands.is_held:
            return State.HELD, f"it is held, until {HOLD} is set to false"
        if rivalry := self._commands.rivalry(wiring.commanders):
            return State.FAULT, rivalry
        if supervisor.options != wiring.options:
            return State.FAULT, "the controller has changed"
        return (State.FAULT, wiring.hold) if wiring.hold else None

    def _encode(self, options: GuardOptions, points: tuple[Point, ...]) -> bytes:
        if options.output not in (TRAJECTORY, JOINT_STATE):
            point = points[0]
            return joints.encode_array(
                point.velocity if options.output == VELOCITY else point.position
            )
        wall, steady = clocks.read_clocks()
        shift = 0 if self._is_simulated else wall - steady
        timed = [(round(time * SECOND) + shift, q, v) for time, q, v in points]
        if options.output == JOINT_STATE:
            return joints.encode_state(options.joints, *timed[0])
        return joints.encode_trajectory(options.joints, timed)


def _steady() -> float:
    return clocks.steady() / SECOND
