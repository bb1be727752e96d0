"""What was commanded, and how the robot follows it: each joint's lag and sag, and the doubt left.

The commands run through a bank of first-order lags. For each joint, the lag whose output has best
explained the readings is its model, and what then remains on average is its offset.
"""

import math

import numpy as np

from ..values import Bools, Floats
from .course import Course
from .joint_limits import JointLimits
from .top_speed import TopSpeed

_LAGS = np.array([0, *np.geomspace(0.015, 1, 27)])  # as shares of the longest
_ROWS = np.arange(len(_LAGS))[:, None]
_TIMES = np.array([0, 0.07, 0.14, 0.28, 0.42, 0.71, 1, 1.3, 2])[:, None]  # of a way to rest
_TAIL = np.array([0.5, 1, 2, 4])  # of that way, in lags after the last command
_LONGEST_LAG = 0.4  # seconds
_GUESSED_LAG = 0.2  # the most that a joint is taken to have, if it is never measured
_OFFSET_TIME = 0.2  # seconds over which an offset is averaged
_DOUBT_TIME = 0.4  # and over which an error is forgotten
_EVIDENCE = 0.02  # rad² s of difference between the lags that replace what was learnt before
_LONGEST_REPEAT = 0.12  # seconds for which a slow driver gives one reading of a moving robot
# These are in radians.
_FIRST_DOUBT = 0.02
_SLOW = 0.1  # per second
_LARGEST_SAG = 0.08
_RESOLUTION = 2e-4  # of the fit
NOISE = 0.004  # a 12-bit encoder that flickers both ways stays within this


class Tracking:
    """The only history of commands. All arrays are (joints,).

    Args:
        latency: The most seconds by which a joint lags, if the user says so.
        drifts: Whether the robot may take velocities, and so end up anywhere off the positions.
        commanded: The command under which the robot stands at `position`, if that is known.

    Attributes:
        position, velocity: The last command.
        course: Where that is on a path, if its braking was proved along one.
        measured: The last reading, with any turns that the driver has wrapped away.
        turns: Those turns.
        offset: Where a joint comes to rest, less its command.
        lag: In seconds. `least_lag` and `most_lag` bound the lags that would fit nearly as well.
        doubt: By how much the joints have lately been off the model.
        deviation: By how much the last reading is off anything that lag and offset can explain.
        still_time: The seconds for which no joint has been seen to move.
        top_speed: What the joints have been found able to do.
    """

    def __init__(
        self,
        limits: JointLimits,
        position: Floats,
        velocity: Floats,
        latency: float | None,
        drifts: bool,
        commanded: Floats | None = None,
    ) -> None:
        count = len(position)
        self._limits, self._joints = limits, np.arange(count)
        self._guessed_lag = _GUESSED_LAG if latency is None else latency
        self._lags = _LAGS * max(_LONGEST_LAG, 2 * self._guessed_lag)
        self._costs, self._weights = np.zeros((len(_LAGS), count)), np.zeros(count)
        self.turns, self.drifts = np.zeros(count), drifts
        self.restart(position, commanded)
        self.velocity = velocity
        self._fit()

    def restart(self, measured: Floats, commanded: Floats | None = None) -> None:
        """Takes the robot to stand at `measured`. The lags are kept.

        A joint is taken to have been sent just there, unless `commanded` is within a sag of that.
        """
        limits, position = self._limits, measured
        if commanded is not None:
            sags = np.abs(measured - commanded) <= _LARGEST_SAG * limits.scale + 1e-9
            position = np.where(sags & limits.is_movable, commanded, measured)
        self.position = self._expected_then = position
        self.measured = self._moved_at = measured
        self.offset = self._residual = measured - position
        self.velocity, self.deviation = np.zeros((2, len(position)))
        self.doubt = self._error = _FIRST_DOUBT * limits.scale * limits.is_movable
        self.course: Course | None = None
        self.still_time = self._unread_time = self._repeat_time = 0.0
        self._models = np.tile(position, (len(_LAGS), 1))
        self._offsets = np.tile(self.offset, (len(_LAGS), 1))
        self._slow_offset = self._found_offset = self.offset
        self._peak_sag = np.abs(self.offset)
        longest = 1.3 * max(self._guessed_lag, _GUESSED_LAG)
        self.top_speed = TopSpeed(measured, longest, limits.scale)

    @property
    def settled(self) -> Floats:
        """Where the robot would come to rest under the last command."""
        return self.position + self.offset

    @property
    def sent_to(self) -> Floats:
        """The position that goals and joint limits apply to."""
        return self.settled if self.drifts else self.position

    @property
    def estimate(self) -> Floats:
        """Where the robot is now."""
        estimate: Floats = self._models[self._best, self._joints] + self._residual
        return estimate

    def advance(self, velocity: Floats, dt: float, course: Course | None = None) -> None:
        """Takes note of a command that lasts for `dt`."""
        self._before, self.course = (self.position, self.velocity, self.course), course
        self.position, self.velocity = self.position + velocity * dt, velocity
        self._models += (self.position - self._models) * (dt / (dt + self._lags))[:, None]
        self._unread_time += dt
        self._repeat_time += dt * bool(velocity.any())

    def retract(self) -> None:
        """Takes the last command back, as it was never sent."""
        self.position, self.velocity, self.course = self._before

    def observe(self, reading: Floats) -> None:
        """Learns from a reading."""
        limits, measured = self._limits, self._unwrapped(reading)
        self.place_others(measured)
        if ((measured != self.measured) & limits.is_movable).any():
            self._repeat_time = 0.0
        elif self.velocity.any() and self._repeat_time < _LONGEST_REPEAT:
            return
        self.measured, dt, self._unread_time = measured, self._unread_time, 0.0

        self.top_speed.observe(measured, self.position + self._slow_offset, dt)
        rate = min(dt / _OFFSET_TIME, 0.5) * self._follows(measured, dt)
        errors = measured - self._models - self._offsets
        self._offsets += errors * rate
        weight = np.minimum((errors[0] - errors[-1]) ** 2 * rate * (_OFFSET_TIME / _EVIDENCE), 1)
        self._costs += (errors * errors - self._costs) * weight
        self._weights += (1 - self._weights) * weight
        self._fit()

        self._residual = measured - self._models[self._best, self._joints]
        self.offset = self._found_offset = self._offsets[self._best, self._joints]
        largest = _LARGEST_SAG * limits.scale
        self._peak_sag = np.minimum(np.maximum(self._peak_sag, np.abs(self.offset)), largest)
        if not self.drifts:
            self.offset = np.minimum(np.maximum(self.offset, -largest), largest)
        faded = self._error * math.exp(-dt / _DOUBT_TIME)
        self._error = np.maximum(np.abs(self._residual - self.offset), faded)
        others = self._offsets[self._least, self._joints] - self._offsets[self._most, self._joints]
        # At an even speed, a lag that has changed looks like an offset. Only a slow joint can tell.
        is_slow = np.abs(self.velocity) < _SLOW * limits.scale
        self._slow_offset = np.where(is_slow, self.offset, self._slow_offset)
        unsure = np.maximum(np.abs(others) / 2, np.abs(self.offset - self._slow_offset))
        recent_error, turn = np.maximum(self._error, unsure), self._turn_ahead()
        self.doubt = recent_error + (recent_error + self._peak_sag) * turn
        slowest = np.searchsorted(self._lags[:-1], 1.3 * self.most_lag + 0.02)
        recent = np.where(slowest >= _ROWS, self._models, self.position)
        self.deviation = measured - self.offset - _within(measured - self.offset, recent)

    def shows_lag(self, dt: float) -> bool:
        """Returns whether the readings are known to be more than the commands handed back."""
        return bool((self.least_lag > 1.3 * dt).any())

    def guess(self, sag: Floats) -> None:
        """Follows `observe` if the readings may be commands. The robot may sag by up to `sag`."""
        last = int(np.searchsorted(self._lags, self._guessed_lag))
        self._best = np.full(len(sag), np.searchsorted(self._lags, self._guessed_lag / 2))
        self.lag = self._lags[self._best]
        self.least_lag, self.most_lag = np.zeros(len(sag)), np.full(len(sag), self._lags[last])
        self.offset = self._residual = self._found_offset + sag / 2
        behind = np.abs(self._models[last] - self.position)
        self.doubt = np.maximum(self._error, behind / 2 + np.abs(sag) * (0.5 + self._turn_ahead()))

    def place_others(self, reading: Floats) -> None:
        """Puts the joints that the guard does not move where they are."""
        self.position = np.where(self._limits.is_movable, self.position, reading)
        self._models = np.where(self._limits.is_movable, self._models, reading)

    def nearest_command(self) -> Floats:
        """Returns the command, of late or since each joint last moved, nearest to the reading."""
        return _within(self.measured - self.offset, np.vstack([self._models, self._expected_then]))

    def predict(self, velocity: Floats, duration: float) -> tuple[Floats, Floats]:
        """Returns places on the robot's way to rest, (9, joints), and their rates per velocity.

        Args:
            velocity: A command from which the joints then brake evenly.
            duration: For how long that velocity would have to last to go as far.
        """
        start, left, lag = self.estimate, self.settled - self.estimate, self.lag + 1e-6
        slowest = max((lag * (np.abs(left) + np.abs(velocity) > 1e-6)).tolist())
        times = _TIMES * (2 * duration + 2 * slowest)
        # The answers of a first-order lag to a step, a ramp and a parabola of commands.
        both = np.array([times, np.maximum(times - 2 * duration, 0)])
        step = -np.expm1(-both / lag)
        ramp = both - lag * step
        parabola = both * both / 2 - lag * ramp
        rates = ramp[0] - (parabola[0] - parabola[1]) / (2 * duration)
        step[0, -1], rates[-1] = 1, duration  # at rest
        return start + step[0] * left + rates * velocity, rates

    def predict_along(self, times: Floats, moves: Floats) -> tuple[Floats, Floats]:
        """Returns times and places on the robot's way to rest: those given, and four more.

        Args:
            times: Seconds from now, beginning with 0.
            moves: How far the commands are then from the last one, (times, joints).
        """
        start, left, lag = self.estimate, self.settled - self.estimate, self.lag + 1e-6
        when = np.concatenate([times, times[-1] + lag.max() * _TAIL])[:, None]
        kicks = np.diff(
            np.diff(moves, axis=0) / np.diff(times)[:, None], axis=0, prepend=0, append=0
        )
        since = np.maximum(when - times, 0)[:, :, None]
        ramps = since + lag * np.expm1(-since / lag)
        places: Floats = start - np.expm1(-when / lag) * left + (ramps * kicks).sum(axis=1)
        places[-1] = self.settled + moves[-1]
        return when[:, 0], places

    def _turn_ahead(self) -> float:
        """Returns about how far links turn until rest.

        Sag changes by that share of its peak, and so does the error that comes from their inertia.
        """
        way = np.abs(self.velocity).max() * self._limits.braking_time(self.velocity) / 2
        return min(2 * float(way), 2.0)  # the turns of joints in a row add up

    def _unwrapped(self, reading: Floats) -> Floats:
        """No joint goes a whole turn between two readings, so then its driver has wrapped."""
        if self._limits.turns_fully.any():
            jump = (self.measured - reading) / math.tau - self.turns
            wraps = self._limits.turns_fully & (np.abs(jump - np.round(jump)) < 0.1)
            self.turns = self.turns + np.round(jump) * wraps
        return reading + math.tau * self.turns

    def _follows(self, measured: Floats, dt: float) -> Bools:
        """Returns which joints move when they should. One that is stuck teaches nothing."""
        noise, expected = NOISE * self._limits.scale, self._models[self._best, self._joints]
        has_moved = np.abs(measured - self._moved_at) > noise
        self._moved_at = np.where(has_moved, measured, self._moved_at)
        self._expected_then = np.where(has_moved, expected, self._expected_then)
        self.still_time = (
            0.0 if (has_moved & self._limits.is_movable).any() else self.still_time + dt
        )
        return np.asarray(np.abs(expected - self._expected_then) <= 2 * noise)

    def _fit(self) -> None:
        slack = self._weights * (_RESOLUTION * self._limits.scale) ** 2
        fits = self._costs <= 2 * self._costs.min(axis=0) + slack
        self._best = self._costs.argmin(axis=0)
        self._least, self._most = fits.argmax(axis=0), -1 - fits[::-1].argmax(axis=0)
        self.lag = self._lags[self._best]
        self.least_lag, self.most_lag = self._lags[self._least], self._lags[self._most]


def _within(q: Floats, rows: Floats) -> Floats:
    """Returns the values nearest to `q` that lie in the range of the rows."""
    return np.asarray(np.minimum(np.maximum(q, rows.min(axis=0)), rows.max(axis=0)))
