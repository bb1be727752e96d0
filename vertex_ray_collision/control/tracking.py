"""What was commanded, and how the robot follows it: its lag and sag, and the doubt left."""

import numpy as np

from ..kernel import _native
from ..values import Floats
from .course import Course
from .joint_limits import JointLimits

NOISE = _native.NOISE
STILL_TIME = 0.2  # seconds after which a robot that does not move has arrived


class Tracking(_native.Tracking):
    """The only history of commands. It adds the place on a path to what the kernel keeps.

    Args:
        latency: The most seconds by which a joint lags, if the user says so.
        commanded: The command under which the robot stands at `position`, if that is known.

    Attributes:
        course: Where the last command is on a path, if its braking was proved along one.
        time: The seconds that all commands so far have lasted, with the steps that were missed.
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
        super().__init__(limits, latency)
        self.restart(position, commanded)
        self.velocity, self.drifts, self.time = velocity, drifts, 0.0

    def restart(self, measured: Floats, commanded: Floats | None = None) -> None:
        """Takes the robot to stand at `measured`. The lags are kept.

        A joint is taken to have been sent just there, unless `commanded` is within a sag of that.
        """
        self._restart(measured, np.nan * measured if commanded is None else commanded)
        self.course: Course | None = None
        self._course_before: Course | None = None

    def advance(self, velocity: Floats, dt: float, course: Course | None = None) -> None:
        """Takes note of a command that lasts for `dt`."""
        self._advance(velocity, dt)
        self.time += dt
        self._course_before, self.course = self.course, course

    def retract(self) -> None:
        """Takes the last command back, as it was never sent."""
        self._retract()
        self.course = self._course_before
