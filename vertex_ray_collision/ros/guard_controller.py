"""One controller's topics and clock. All decisions are made in control/supervisor.py."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rclpy.node import Node

from ..answers.observation import observation_of
from ..control.cycle import STARTING, Cycle, Observation, State
from ..control.options import JOINT_STATE, TRAJECTORY, VELOCITY, GuardOptions
from ..control.outputs import Point
from ..control.supervisor import Supervisor
from ..control.traffic import Traffic
from ..errors import explain
from ..inputs.source import Context
from ..robot.joint_states import JointState
from ..wire import joints
from ..wire.cdr import SECOND
from ..world.state import WorldState
from . import clocks
from .guard_commands import GuardCommands
from .guard_status import GuardStatus
from .guard_wiring import Wiring, WiringWatch

_LONGEST_PAUSE = 0.02  # seconds
_SIMULATED_PAUSE = 0.002  # between looks at a simulated clock
_SIMULATED_TICK = 0.05  # seconds by which that may advance at once
_LAST_REPEATS = 5  # of the last command, which a controller keeps for ever
_STALE = Observation(
    problem="the scene is unknown: the last check is stale; raise rate, or tf_timeout"
)


class GuardedController:
    """Runs a Supervisor between its commanders and the controller, in the guard's thread."""

    def __init__(
        self,
        node: Node,
        context: Context,
        watch: WiringWatch,
        status: GuardStatus,
        traffic: Traffic | None,
    ) -> None:
        self._node, self._context, self._watch = node, context, watch
        self.commands, self.status = GuardCommands(node, watch.given), status
        self._observation, self._traffic = Observation(), traffic
        self._supervisor: Supervisor | None = None
        self._is_simulated = False
        self._closing_shift: float | None = None  # from steady time to the clock that was in use
        self._wall, self._repeats = clocks.WallClock(), 0

    @property
    def is_done(self) -> bool:
        """Whether it was told to close, and the robot is at rest."""
        return self._repeats >= _LAST_REPEATS

    def see(self, world: WorldState) -> None:
        """Take the world as it stands, in the ticker's thread."""
        observation = observation_of(world, self._watch.options)
        if observation.scene is not None and (frames := self.commands.frames):
            found = self._context.tracker.fresh_poses(world.frame, {}, {it: it for it in frames})
            observation = replace(observation, frames={frame: found.get(frame) for frame in frames})
        self._observation = observation

    def measure(self, state: JointState) -> None:
        """Take joint states, under the scene's names."""
        if self._supervisor:
            self._supervisor.feedback.receive(state, self._now())

    def turn(self, is_closing: bool, take_states: Callable[[], None]) -> None:
        """Run a cycle if one is due. `take_states` passes what has arrived to `measure`."""
        if is_closing and self._closing_shift is None:
            self._closing_shift = self._now() - _steady()  # a simulation may have ended too
        wiring = self._watch.wiring
        supervisor = self._supervisor_for(wiring, take_states)
        if supervisor is None:
            self.commands.discard(wiring.cut_off)
            self.status.report(Cycle(State.CUT_OFF, wiring.cut_off), self._observation, dict, "")
            self._repeats += is_closing
        elif self._now() >= supervisor.output.due:
            self._cycle(supervisor, wiring, take_states)
            self._repeats += is_closing and supervisor.is_at_rest
        else:
            with contextlib.suppress(Exception):  # the next cycle will meet it too
                self.status.repeat()

    def pause(self) -> float:
        """Return the seconds until the next turn."""
        longest = _SIMULATED_PAUSE if self._is_simulated else _LONGEST_PAUSE
        if self._supervisor is None:
            return longest
        return min(self._supervisor.output.due - self._now(), longest)

    def _now(self) -> float:
        if self._closing_shift is not None:
            return _steady() + self._closing_shift
        if self._is_simulated:
            return int(self._node.get_clock().now().nanoseconds) / SECOND
        return _steady()

    def _supervisor_for(self, wiring: Wiring, take_states: Callable[[], None]) -> Supervisor | None:
        """Other options or another clock are taken up at rest, and a simulation's reset at once."""
        old, is_simulated = self._supervisor, self._context.settings.use_sim_time
        if old and self._now() > old.output.due - 1 - old.output.period:
            is_same = self._is_simulated == is_simulated and _has_options(old, wiring)
            if is_same or not old.is_at_rest:
                return old
        if wiring.options:
            self.commands.discard(STARTING)  # of unknown age
            take_states()  # likewise
            self._is_simulated = is_simulated
            self._start(wiring.options, "the controller or the clock has changed")
        return self._supervisor

    def _start(self, options: GuardOptions, reason: str) -> Supervisor:
        if self._supervisor:
            self._supervisor.commander.end_trajectory(reason)
            self._supervisor.close()
        tick = _SIMULATED_TICK * self._is_simulated
        self._supervisor = Supervisor(options, self._now, tick, self._traffic)
        return self._supervisor

    def _cycle(
        self, supervisor: Supervisor, wiring: Wiring, take_states: Callable[[], None]
    ) -> None:
        """This never raises."""
        try:
            take_states()
            supervisor.setpoint.is_reported = wiring.reports_setpoint
            # What the controller holds counts only at rest, and the inbox keeps the newest.
            if wiring.setpoints and supervisor.is_at_rest and _has_options(supervisor, wiring):
                wiring.setpoints.deliver(supervisor.setpoint, supervisor.options, self._now())
            self.commands.deliver(supervisor, wiring.commanders)
        except Exception as error:
            supervisor.fail(error)
        observation = self._observation
        if observation.scene is not None and _steady() > observation.expires:
            observation = _STALE
        try:
            cycle = supervisor.cycle(observation, self._order(supervisor, wiring))
        except Exception as error:  # not even braking works
            self._start(supervisor.options, explain(error)).fail(error)
            still = np.zeros(len(supervisor.options.joints))
            halt = (Point(0, still, still),) * (supervisor.options.output == VELOCITY)
            cycle = Cycle(State.FAULT, explain(error), halt)
        try:
            if cycle.points:
                wiring.publisher.publish(self._encode(supervisor.options, cycle.points))
            self.status.report(cycle, observation, supervisor.lag_and_sag, wiring.advice)
        except Exception as error:
            supervisor.fail(error)

    def _order(self, supervisor: Supervisor, wiring: Wiring) -> tuple[State, str] | None:
        if wiring.cut_off:
            return State.IGNORED if wiring.is_inactive else State.CUT_OFF, wiring.cut_off
        if self._closing_shift is not None:
            return State.CLOSING, "the node is shutting down"
        if holds := self.commands.holds:
            return State.HELD, f"it is held, until {min(holds)} is set to false"
        if rivalry := self.commands.rivalry(wiring.commanders):
            return State.FAULT, rivalry
        if not _has_options(supervisor, wiring):
            return State.FAULT, "the controller has changed"
        return (State.FAULT, wiring.hold) if wiring.hold else None

    def _encode(self, options: GuardOptions, points: tuple[Point, ...]) -> bytes:
        if options.output not in (TRAJECTORY, JOINT_STATE):
            point = points[0]
            return joints.encode_array(
                point.velocity if options.output == VELOCITY else point.position
            )
        shift = 0 if self._is_simulated else self._wall.offset()
        timed = [(round(time * SECOND) + shift, q, v) for time, q, v in points]
        if options.output == JOINT_STATE:
            return joints.encode_state(options.own_joints, *timed[0])
        return joints.encode_trajectory(options.own_joints, timed)


def _has_options(supervisor: Supervisor, wiring: Wiring) -> bool:
    return supervisor.options is wiring.options or supervisor.options == wiring.options


def _steady() -> float:
    return clocks.steady() / SECOND
