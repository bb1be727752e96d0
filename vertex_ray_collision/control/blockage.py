"""What is left of a command while the robot is blocked, pushed or switched off."""

import numpy as np

from ..values import Floats
from .joint_limits import JointLimits
from .tracking import Tracking

_MAX_DEVIATION = 0.05  # radians, beyond what lag and sag explain
# These are shares of that.
_PRESSED = 0.5  # a blocked servo is left this far behind, so that it moves when it is freed
_FOLLOWS = 0.25
_FAR = 1.5
_PATIENCE = 2.0  # seconds for which a robot must stand elsewhere to be taken over there


class Blockage:
    """Takes a command back from what blocks it, and lets it go on when the robot does.

    It only goes back the way that it came. A command that followed the readings would lower a
    sagging arm step by step. A gripper's joint holds only itself.

    Attributes:
        reason: What is wrong, or nothing.
        is_far: Whether the robot is so far off that a controller would jump to the command.
    """

    def __init__(self, limits: JointLimits, tolerance: Floats) -> None:
        self._limits, self._tolerance = limits, tolerance
        self._relief: Floats | None = None  # where the command goes back to
        self._patience, self._healthy_time = _PATIENCE, 0.0
        self.reason, self.is_far = "", False

    def allow(self, wanted: Floats, tracking: Tracking, dt: float) -> Floats:
        """Returns the velocity to ask for. It restarts `tracking` if the robot stays elsewhere."""
        off = tracking.deviation / self._tolerance
        worst = float(np.abs(off).max())
        if worst < _FOLLOWS or (self._relief is None and worst <= 1):
            self._relief, self.reason, self.is_far = None, "", False
            self._healthy_time += dt
            if self._healthy_time > _PATIENCE / 2:
                self._patience = _PATIENCE
            return wanted
        if self._relief is None:
            self._begin(tracking, 0 if tracking.drifts else _PRESSED)
        assert self._relief is not None
        self._healthy_time, self.is_far = 0.0, worst > _FAR
        if worst > 1 and tracking.still_time > self._patience and not tracking.velocity.any():
            self._patience *= 4  # if it gives way again at once, it is pushed or overloaded
            tracking.restart(tracking.measured)
            return np.zeros(len(wanted))

        is_held = (np.abs(off) >= _FOLLOWS) & ((off * wanted <= 0) | self.is_far)
        way = self._relief - tracking.position
        back = self._limits.towards(way * (is_held & (way * off > 0)), dt)
        return np.where(is_held | (is_held & ~self._limits.is_finger).any(), back, wanted)

    def _begin(self, tracking: Tracking, pressed: float) -> None:
        place, most = tracking.nearest_command(), pressed * self._tolerance
        self._relief = place + np.clip(tracking.position - place, -most, most)
        joint = self._limits.names[int(np.abs(tracking.deviation / self._tolerance).argmax())]
        self.reason = (
            f"{joint} does not follow its commands: it is blocked or pushed, "
            "or its controller is not active"
        )


def tolerance_of(limits: JointLimits, max_deviation: float | None) -> Floats:
    """Returns by how much each joint may be off, given the option."""
    if max_deviation is None:
        return _MAX_DEVIATION * limits.scale
    return np.full(len(limits.names), max_deviation)
