"""Whether the measured joints are fresh enough to guard by, and whether they stand."""

import math
from collections.abc import Sequence

import numpy as np

from ..errors import listed
from ..robot.joint_states import JointState, JointStates
from ..values import Floats
from .cadence import Cadence
from .tracking import NOISE

STILL_SECONDS = 0.1
_RECENT_SECONDS = 0.5  # a recent range goes back one to two times this


class _Range:
    """The lowest and highest of a joint's recent values."""

    def __init__(self, value: float, now: float) -> None:
        self.earlier = self.latest = value, value
        self._since = now

    def add(self, value: float, now: float) -> None:
        low, high = self.latest
        if now - self._since > _RECENT_SECONDS:
            self.earlier, self.latest, self._since = self.latest, (value, value), now
        elif not low <= value <= high:
            self.latest = min(low, value), max(high, value)


class Feedback:
    """Watches the joint states.

    Args:
        joints: The guarded joints.
        timeout: The seconds after which a value is stale, if the user says so.
    """

    def __init__(self, joints: Sequence[str], timeout: float | None) -> None:
        self._joints, self._cadence = joints, Cadence(timeout)
        self._states = JointStates()
        self._unread: set[str] = set()
        self._settled: dict[str, tuple[float, float]] = {}  # a value, and since when it is kept
        self._ranges: dict[str, _Range] = {}

    def receive(self, state: JointState, now: float) -> None:
        """Takes one message."""
        news = self._states.receive(state, now)
        self._unread.update(news)
        if self._joints[0] in news:
            self._cadence.note(now)
        readings, ranges, settled = self._states.readings, self._ranges, self._settled
        for name in news:
            position = readings[name].position
            if name not in ranges:
                ranges[name] = _Range(position, now)
            ranges[name].add(position, now)
            if name not in settled or abs(position - settled[name][0]) > NOISE:
                settled[name] = position, now

    def value(self, joint: str, now: float) -> float | None:
        """Returns a joint's value if it is fresh."""
        return self._states.position(joint, since=now - self._cadence.timeout)

    def problem(self, now: float) -> str:
        """Returns why the guarded joints are not known, or nothing if they are."""
        since, position = now - self._cadence.timeout, self._states.position
        lost = [joint for joint in self._joints if position(joint, since) is None]
        if missing := [joint for joint in lost if self._states.position(joint) is None]:
            return (
                f"joint_states has no valid position for {listed(missing, 3)}; "
                "start the joint state broadcaster, or remap joint_states"
            )
        if lost:
            return f"joint_states is stale: it has stopped giving {listed(lost, 3)}"
        return ""

    def is_overdue(self, now: float) -> bool:
        """Returns whether there is an unusual gap in the messages."""
        return self._cadence.is_overdue(now)

    def take(self) -> list[float] | None:
        """Returns the guarded joints' values if all are new. Ask only without a `problem`."""
        if not self._unread.issuperset(self._joints):
            return None
        self._unread.clear()
        return [self._states.readings[joint].position for joint in self._joints]

    def positions(self) -> Floats:
        """Returns the guarded joints' last values however old, with NaN for one that has none."""
        return np.array([self._states.position(joint) for joint in self._joints], np.float64)

    def distrust(self) -> None:
        """Lets no value so far count as a sign that a joint stands."""
        self._settled.clear()

    def is_still(self, seconds: float = STILL_SECONDS) -> bool:
        """Returns whether all guarded joints stand. Ask only without a `problem`."""
        return all(self.stands(joint, seconds) for joint in self._joints)

    def stands(self, joint: str, seconds: float = STILL_SECONDS) -> bool:
        """Returns whether all messages of the last moment agree about a joint that has a value."""
        _, since = self._settled.get(joint, (0.0, math.inf))
        return self._states.readings[joint].arrival - since >= seconds

    def recent_range(self, joint: str) -> tuple[float, float]:
        """Returns the lowest and highest value that a joint which has one has had lately."""
        ends = self._ranges[joint].earlier + self._ranges[joint].latest
        return min(ends), max(ends)
