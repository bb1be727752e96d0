"""When steps are due, what is sent for them, and what the controller does when one is late."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ..values import Floats, Ints
from .options import JOINT_STATE, TRAJECTORY, USUAL_RATE, VELOCITY, GuardOptions
from .safety_filter import SafetyFilter

STALL = 0.1  # seconds without a new position, after which a robot stands
_LAST_REPEATS = 5  # of a position that is held
_DELIVERY = 0.01  # seconds that a trajectory is given to reach its controller
_LEAST_SLACK, _CALMING_TIME = 0.015, 30.0  # seconds
_SLACK_GROWTH = 0.015  # seconds per second; a sudden delay would look like a blocked robot
_OVERLAP = 0.05  # seconds of the past that it repeats, so that it takes over without a seam


class Point(NamedTuple):
    """One setpoint, over the guarded joints."""

    time: float
    position: Floats
    velocity: Floats


class Output:
    """Positions for a controller that keeps the last one. Steps lie on an even grid of times.

    Args:
        tick: The seconds by which the clock may advance at once.

    Attributes:
        due: When the next step begins.
        timeout: The seconds that the search for a step may take.
        wait: The seconds that the steps of other controllers may take between two of these.
        joints: Where the guarded joints are among the robot's.
    """

    drifts, usual_timeout = False, STALL

    def __init__(self, options: GuardOptions, now: float, tick: float) -> None:
        self.period = 1 / (options.rate or USUAL_RATE)
        self.timeout = options.timeout or self.usual_timeout
        self.wait = sum(timeout or STALL for timeout in options.other_timeouts)
        self.due, self._slack, self._repeats = now, max(self.period, tick), 0
        self.joints: Ints = np.zeros(0, int)

    def catch_up(self, now: float, safety: SafetyFilter | None) -> None:
        """Gives up the steps for which it is too late, and tells the guard what came of that."""
        if (missed := now - self.due - self._slack) > 0:
            self.due += missed
            if safety:
                self._miss(missed, safety)

    def is_too_late(self, now: float) -> bool:
        """Returns whether the step that was due must no longer be sent."""
        return now - self.due > self._slack + STALL

    def take(self, safety: SafetyFilter | None, is_held: bool) -> list[Point]:
        """Returns what to send for the guard's last step, if anything, and goes on to the next."""
        points = self._points(safety) if safety else []
        self.due += self.period
        if safety is None or safety.tracking.is_moving:
            self._repeats = 0
            return points
        self._repeats = self._repeats + 1 if is_held else 0
        return [] if self._is_mute(safety) else points

    def idle(self) -> list[Point]:
        """Returns what to send while the guard has let the robot go."""
        return []

    def _miss(self, seconds: float, safety: SafetyFilter) -> None:
        tracking = safety.tracking
        velocity, course = tracking.velocity, tracking.course
        tracking.advance(np.zeros(len(velocity)), seconds, course and course.halted())
        if seconds < STALL:
            tracking.velocity, tracking.course = velocity, course

    def _points(self, safety: SafetyFilter) -> list[Point]:
        tracking = safety.tracking
        return [Point(self.due, tracking.position[self.joints], tracking.velocity[self.joints])]

    def _is_mute(self, safety: SafetyFilter) -> bool:
        """A controller that is switched back on would jump to a position that is still sent."""
        return self._repeats > _LAST_REPEATS or safety.blockage.is_far


class JointStateOutput(Output):
    """Positions for a controller that takes silence for a fault."""

    def _is_mute(self, safety: SafetyFilter) -> bool:
        return False


class VelocityOutput(Output):
    """Velocities for a controller that keeps the last one."""

    drifts, usual_timeout = True, 0.02
    _has_sent = False

    def idle(self) -> list[Point]:
        """The hardware may go on at the last velocity, when its controller is switched back on."""
        still = np.zeros(len(self.joints))
        return [Point(self.due, still, still)] if self._has_sent else []

    def _points(self, safety: SafetyFilter) -> list[Point]:
        self._has_sent = True
        return super()._points(safety)

    def is_too_late(self, now: float) -> bool:
        return False

    def _miss(self, seconds: float, safety: SafetyFilter) -> None:
        tracking, course = safety.tracking, safety.tracking.course
        tracking.advance(tracking.velocity, seconds, course and course.coasted(seconds))

    def _is_mute(self, safety: SafetyFilter) -> bool:
        return False


class TrajectoryOutput(Output):
    """The last steps, the next one and its braking, for a controller that joins points by cubics.

    Each point is the middle of a step, with that step's velocity. The cubics between them then are
    parabolas, whose acceleration is that from step to step. They lie ahead by some slack. For a
    step that is later than that, the controller has begun to brake on the last message. The slack
    then grows, and it shrinks again while the computer keeps up.
    """

    def __init__(self, options: GuardOptions, now: float, tick: float) -> None:
        super().__init__(options, now, tick)
        self._slack = self._needed_slack = self._least_slack = max(_LEAST_SLACK, tick)
        controller_period = 1 / (options.controller_rate or USUAL_RATE)  # it samples that far ahead
        self._lead = self._slack + _DELIVERY + controller_period + self.period
        self._recent: deque[Point] = deque()

    def catch_up(self, now: float, safety: SafetyFilter | None) -> None:
        is_late = safety is not None and self.is_too_late(now)
        while safety and safety.tracking.is_moving and self.is_too_late(now):
            safety.brake(self.period, "")
            self.take(safety, False)
        if self.is_too_late(now):
            if safety:
                safety.brake(now - self.due, "")
            self.due = now
        slack = self._needed_slack * (2 if is_late else 1 - self.period / _CALMING_TIME)
        self._needed_slack = max(min(slack, STALL), self._least_slack)
        more = min(self._needed_slack - self._slack, _SLACK_GROWTH * self.period)
        self.due, self._lead, self._slack = self.due - more, self._lead + more, self._slack + more

    def is_too_late(self, now: float) -> bool:
        return now - self.due > self._slack

    def _points(self, safety: SafetyFilter) -> list[Point]:
        recent, half = self._recent, self.period / 2
        ((due, end, velocity),) = super()._points(safety)
        point = Point(due + self._lead, end - velocity * half, velocity)
        start, still = point.position - velocity * half, np.zeros(len(velocity))
        if (
            not recent
            or np.abs(recent[-1].position + recent[-1].velocity * half - start).max() > 1e-9
        ):
            recent.clear()  # the robot was taken over somewhere new
            recent.append(Point(self.due - _OVERLAP, start, still))
        if recent[-1].time < point.time - 1.01 * self.period:  # it has stood meanwhile
            recent.append(Point(point.time - self.period, start, still))
        recent.append(point)
        while recent[1].time < self.due - _OVERLAP:
            recent.popleft()
        return [*recent, *self._braking(safety, point)]

    def _braking(self, safety: SafetyFilter, last: Point) -> list[Point]:
        """As the guard's own steps would brake, so that it can go on from there without a seam.

        On a path it takes a point for each step, and on a straight line only for the last.
        """
        tracking, (time, position, velocity), points = safety.tracking, last, []
        if tracking.course:
            ramps = [(self.period, it) for it in tracking.course.braking_steps(self.period)]
        else:
            even = safety.limits.braking_time(tracking.velocity) // self.period * self.period
            ramps = [(even, safety.limits.braked(tracking.velocity, even))] if even else []
        for duration, later in [*ramps, (self.period, 0 * tracking.velocity)]:
            time, position = (
                time + duration,
                position + (velocity + later[self.joints]) * duration / 2,
            )
            points.append(Point(time, position, velocity := later[self.joints]))
        return points


def output_for(options: GuardOptions, now: float, tick: float) -> Output:
    """Returns the kind that the options name."""
    kinds = {VELOCITY: VelocityOutput, TRAJECTORY: TrajectoryOutput, JOINT_STATE: JointStateOutput}
    return kinds.get(options.output or "", Output)(options, now, tick)
