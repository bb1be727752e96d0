"""The arms that the library's guard commands. Each has a filter of its own, and hinders the others
only as an obstacle."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..robot.robot import Robot
from ..scene.snapshot import Snapshot
from ..values import Floats
from .commands import Command, Pose, Positions, Twist, Velocities
from .goals.pursuit import Pursuit
from .joint_limits import JointLimits
from .safety_filter import FREE, LIMITED, STOPPED, SafetyFilter, Step
from .tracking import NOISE, STILL_TIME


class Arm:
    """Joints that slow down and brake together."""

    def __init__(self, safety: SafetyFilter) -> None:
        self.safety, self.joints = safety, safety.limits.is_movable
        self.reset(None)

    def reset(self, held: Floats | None) -> None:
        """Forgets what was commanded. `held` is what the servos were last sent, if known."""
        zeros = np.zeros(len(self.joints))
        self.safety.start(zeros, zeros, drifts=False)
        self.pursuit, self.runs, self._held = Pursuit(self.safety.limits), False, held

    def measure(self, reading: Floats) -> None:
        """Takes a reading of a robot that is sent positions."""
        if self.runs:
            self.safety.tracking.drifts = False
            self.safety.tracking.observe(reading)
        else:
            self.safety.start(reading, np.zeros(len(reading)), False, self._held)
        self.runs = True

    def locate(self, base: Floats, q: Floats, velocity: Floats, dt: float) -> None:
        """Takes joint values that may be measured or commanded, and may have jumped."""
        safety = self.safety
        if self.runs:
            before, was_off = safety.tracking.measured, np.abs(safety.tracking.deviation)
            safety.tracking.observe(q)
            further_off = np.abs(safety.tracking.deviation) - was_off
            jump = np.minimum(np.abs(safety.tracking.measured - before), further_off)
            if (jump > safety.tolerance).any():
                self.reset(None)
        if not self.runs:
            safety.start(q, velocity * self.joints, True, self._held)
        self.runs = True
        if not safety.tracking.shows_lag(dt):
            safety.jacobians.place(base, q)
            safety.tracking.guess(safety.jacobians.likely_sag())

    def steers(self, link: str) -> bool:
        """Returns whether a twist or pose of this link is for this arm."""
        return self.safety.jacobians.moves(link)

    def pursue(self, scene: Snapshot, commands: Sequence[Command], dt: float) -> Step:
        """Takes a step on what is meant for it, or stands if those are about other arms' links."""
        own = (it for it in commands if not isinstance(it, Twist | Pose) or self.steers(it.link))
        command = next(own, Velocities(np.zeros(len(self.joints))))
        if isinstance(command, Positions):
            command = Positions(np.where(self.joints, command.values, 0.0))
        return self.safety.pursue(scene, self.pursuit.goal_for(command), dt)

    def brake(self, dt: float, reason: str) -> Step:
        """Takes a step of braking."""
        self.pursuit.pause()
        return self.safety.brake(dt, reason)

    @property
    def is_at_rest(self) -> bool:
        """Whether it has been told to stand, and has arrived."""
        tracking = self.safety.tracking
        left = np.abs(tracking.estimate - tracking.settled) / self.safety.limits.scale
        return not tracking.is_moving and (left.max() < NOISE or tracking.still_time > STILL_TIME)


def limits_of_parts(robot: Robot, limits: JointLimits) -> list[JointLimits]:
    """Returns limits for each arm of a joined robot that can move, with its floating base.

    Arms on a base that they share are one.
    """
    groups: list[set[str]] = []
    movable = set(compress(limits.names, limits.is_movable))
    for part in robot.parts:
        links = [link for link in robot.description.links if robot.part_of(link) == part]
        joints = movable.intersection([*robot.parts[part], *robot.kinematics.joints_moving(links)])
        joined = [group for group in groups if group & joints]
        groups = [group for group in groups if group not in joined] + [joints.union(*joined)]
    return [limits.only(group) for group in groups if group]


def gathered(arms: Sequence[Arm], rows: Sequence[Floats]) -> Floats:
    """Returns one value for each joint, from the row of the arm that has it."""
    result = rows[0].copy()
    for arm, row in zip(arms[1:], rows[1:], strict=True):
        result[arm.joints] = row[arm.joints]
    return result


def merged(arms: Sequence[Arm], steps: Sequence[Step]) -> Step:
    """Returns the arms' steps as one. It is "stopped" only if no arm goes on."""
    if len(steps) == 1:
        return steps[0]
    states = {step.state for step in steps if step.state != FREE or step.velocity.any()}
    blocked = {pair: way for it in steps for pair, way in zip(it.names, it.directions, strict=True)}
    return Step(
        gathered(arms, [step.velocity for step in steps]),
        FREE if states <= {FREE} else STOPPED if states == {STOPPED} else LIMITED,
        list(blocked),
        ", ".join(dict.fromkeys(step.reason for step in steps if step.reason)),
        gathered(arms, [step.position for step in steps]),
        gathered(arms, [step.wanted for step in steps]),
        any(step.is_fault for step in steps),
        np.array(list(blocked.values())).reshape(-1, 3),
    )
