"""What is left of a command while the robot is blocked, pushed or switched off."""

import numpy as np

from ..values import Floats
from .joint_limits import JointLimits
from .tracking import Tracking

_MAX_DEVIATION = 0.05  # radians, beyond what lag and sag explain
# These are shares of that.
_PRESSED = 0.5  # a blocked servo is left this far behind, so that it moves when it is freed
FOLLOWS = 0.25  # a joint that is no further off follows its commands
_FAR = 1.5
PATIENCE = 2.0  # seconds for which a robot must stand elsewhere to be taken over there
_BLOCKED = "it is blocked or pushed, or its controller is not active"


class Blockage:
    """Takes a command back from what blocks it, and lets it go on when the robot does.

    It only goes back the way that it came. A command that followed the readings would lower a
    sagging arm step by step. A gripper's joint holds only itself.

    Attributes:
        reason: What is wrong, or nothing.
        holds_arm: Whether that is more than a gripper that has closed on something.
        grips: For each joint of such a gripper, the sign of the way it presses; otherwise 0.
        is_far: Whether the robot is so far off that a controller would jump to the command.
        stood_for: The seconds for which the arm had stood, if the last step has taken it over
            elsewhere. Otherwise infinite.
    """

    def __init__(self, limits: JointLimits, tolerance: Floats) -> None:
        self._limits, self._tolerance = limits, tolerance
        self._is_blocked = np.zeros(len(tolerance), np.bool_)  # an arm's joints are all or none
        self._relief = np.zeros(len(tolerance))  # where their commands go back to
        self._patience, self._healthy_time = PATIENCE, 0.0
        self.reason, self.is_far, self.holds_arm = "", False, False
        self.grips, self.stood_for = np.zeros(len(tolerance)), np.inf

    def allow(self, wanted: Floats, tracking: Tracking, dt: float) -> Floats:
        """Returns the velocity to ask for. It restarts `tracking` if the robot stays elsewhere."""
        off, is_finger = tracking.deviation / self._tolerance, self._limits.is_finger
        worst, self.stood_for = max(map(abs, off.tolist())), np.inf
        if self.reason or worst > 1:
            self._update(off, tracking)
        if not self.reason:
            self._healthy_time += dt
            if self._healthy_time > PATIENCE / 2:
                self._patience = PATIENCE
            return wanted
        self._healthy_time = 0.0
        if worst > 1 and tracking.still_time > self._patience and not tracking.is_moving:
            self._patience *= 4  # if it gives way again at once, it is pushed or overloaded
            self.stood_for = tracking.still_time if self.holds_arm else np.inf
            tracking.restart(tracking.measured)
            return np.zeros(len(wanted))

        is_pressed = (off * wanted <= 0) | (self.is_far & ~is_finger)  # a gripper can always let go
        is_held = self._is_blocked & (np.abs(off) >= FOLLOWS) & is_pressed
        # A finger that takes velocities has no command to relieve, and would let go instead.
        way = (self._relief - tracking.position) * ~(is_finger & tracking.drifts)
        back = self._limits.towards(way * (is_held & (way * off > 0)), dt)
        return np.where(is_held | (is_held & ~is_finger).any(), back, wanted)

    def is_arm_off(self, tracking: Tracking) -> bool:
        """Returns whether the arm is further from its commands than lag and sag explain."""
        return self._is_too_much(tracking.deviation)

    def is_arm_away(self, tracking: Tracking) -> bool:
        """Returns whether it is further than sag alone explains. It is blocked if it stays so."""
        return self._is_too_much(tracking.measured - tracking.settled)

    def _is_too_much(self, off: Floats) -> bool:
        return bool(((np.abs(off) > self._tolerance) & ~self._limits.is_finger).any())

    def _update(self, off: Floats, tracking: Tracking) -> None:
        is_finger, sizes = self._limits.is_finger, np.abs(off)
        worst = np.where(is_finger, sizes, (sizes * ~is_finger).max())
        before, blocked = self._is_blocked, (worst > 1) | (self._is_blocked & (worst >= FOLLOWS))
        place, most = tracking.nearest_command(), _PRESSED * self._tolerance * (not tracking.drifts)
        relief = place + np.clip(tracking.position - place, -most, most)
        self._is_blocked, self._relief = blocked, np.where(before, self._relief, relief)
        self.holds_arm = bool((blocked & ~is_finger).any())
        self.is_far = bool((sizes * blocked).max() > _FAR)
        self.grips = -np.sign(off) * (blocked & is_finger)
        if (blocked != before).any():
            to_blame = blocked & (is_finger != self.holds_arm)
            joint = self._limits.names[int((sizes * to_blame).argmax())]
            cause = _BLOCKED if self.holds_arm else "it grips something, or is blocked"
            self.reason = bool(blocked.any()) * f"{joint} does not follow its commands: {cause}"


def tolerance_of(limits: JointLimits, max_deviation: float | None) -> Floats:
    """Returns by how much each joint may be off, given the option."""
    if max_deviation is None:
        return _MAX_DEVIATION * limits.scale
    return np.full(len(limits.names), max_deviation)
