"""One step from what is asked to what is commanded, for the library and the node alike."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from ..errors import explain
from ..scene.snapshot import Snapshot
from ..values import Floats
from .blockage import Blockage
from .floors import Pair
from .goal import Goal
from .joint_limits import JointLimits
from .search import Choice, Search
from .situation import Situation
from .tracking import Tracking
from .twists import Twists

FREE, LIMITED, STOPPED = "free", "limited", "stopped"

_STANDSTILL = 1e-3  # as a share of the wanted speed
_SLOWEST_PACE, _PACE_GAIN = 1e-4, 1.1


@dataclass(frozen=True, eq=False)
class Step:
    """What the guard lets through. Arrays are (joints,).

    Attributes:
        velocity: The joint velocities to command for the next `dt`.
        state: "free" if that is what was wanted. "stopped" if the robot brakes or stands although
            something else was wanted. Otherwise "limited".
        names: The pairs that limit it. There are none if only joint limits do.
        reason: Why it is not free, in words.
        position: The joint positions to command.
        wanted: The velocities that were asked for.
        is_fault: Whether the reason is something other than a pair or a joint's limit.
    """

    velocity: Floats
    state: str
    names: list[Pair]
    reason: str
    position: Floats
    wanted: Floats
    is_fault: bool = False


class SafetyFilter:
    """Joins what is known of the robot to the search for a step. It checks no arguments.

    The arguments are those of `Guard`. Call `start` first.

    Attributes:
        overrun: The seconds by which a velocity may stay in force for longer than its step.
    """

    def __init__(
        self,
        scene: Snapshot,
        limits: JointLimits,
        margin: float,
        latency: float | None,
        timeout: float,
        max_deviation: float | None,
    ) -> None:
        assert scene.robot is not None
        self.limits, self._latency, self._timeout = limits, latency, timeout
        self.twists = Twists(scene.robot, limits)
        self._search = Search(scene, limits, margin, self.twists)
        self._margin, self._max_deviation, self.overrun = margin, max_deviation, 0.0

    def start(self, position: Floats, velocity: Floats, drifts: bool) -> None:
        """Forgets what was commanded, and takes the robot over as it is."""
        self.tracking = Tracking(self.limits, position, velocity, self._latency, drifts)
        self.blockage = Blockage(self.limits, self._max_deviation)
        self._search.forget()
        # The share of the command that is tried. In contact, a proof costs more the longer the way,
        # so when time runs out there, the robot backs off more slowly rather than not at all.
        self._pace = 1.0

    def pursue(self, scene: Snapshot, goal: Goal, dt: float) -> Step:
        """Takes one step towards a goal."""
        return self.step(scene, goal.velocity(self.tracking, dt), dt)

    def step(self, scene: Snapshot, asked: Floats, dt: float) -> Step:
        """Takes the step that is nearest to these velocities. This never raises."""
        deadline = perf_counter() + self._timeout
        now = Situation(scene, self.tracking, self.limits, self._margin, dt, self.overrun, deadline)
        asked = asked * self.limits.is_movable
        try:
            allowed = self.blockage.allow(asked, self.tracking, dt) * self._pace
            choice = self._search.run(now, allowed)
        except Exception as error:  # whatever went wrong, the way last proved is still there
            if perf_counter() < deadline:
                return self.brake(dt, explain(error), is_fault=True)
            if now.is_in_contact:
                share = dt / max(self.limits.braking_time(asked), dt)
                self._pace = max(min(self._pace, share) / 2, _SLOWEST_PACE)
            return self.brake(dt, f"the step took over {self._timeout:g} s", is_fault=True)
        self._pace = min(self._pace * _PACE_GAIN, 1.0)
        return self._take(choice, asked, dt)

    def brake(self, dt: float, reason: str, is_fault: bool = False) -> Step:
        """Takes one step of braking along the way last proved."""
        velocity = self.limits.braked(self.tracking.velocity, dt)
        self.tracking.advance(velocity, dt)
        position = self.tracking.position.copy()
        return Step(velocity.copy(), STOPPED, [], reason, position, 0 * velocity, is_fault)

    def _take(self, choice: Choice, asked: Floats, dt: float) -> Step:
        (velocity, names, limit), fault = choice, self.blockage.reason
        state = LIMITED
        if velocity is None:
            velocity, state = self.limits.braked(self.tracking.velocity, dt), STOPPED
        elif velocity.tolist() == asked.tolist() and not fault:
            state, names, limit = FREE, [], ""
        elif names or fault:
            progress = np.abs(velocity) @ (velocity * asked > 0)
            state = LIMITED if progress > _STANDSTILL * np.abs(asked).max() else STOPPED
        reason = fault or ", ".join(f"{a} is near {b}" for a, b in names) or limit
        self.tracking.advance(velocity, dt)
        position = self.tracking.position.copy()
        return Step(velocity.copy(), state, names, reason, position, asked, bool(fault))
