"""One unbroken stretch of guarding: from the robot at rest until it strays or is replaced."""

import math
from collections import deque

import numpy as np

from .. import values
from ..errors import VertexRayError, about, listed
from ..scene.snapshot import Snapshot
from ..values import Floats
from .following import velocity_towards
from .guard import Guard, Step
from .options import POSITION, LoopOptions
from .trail import Trail

# Beyond the latency: a robot that is late on a path of positions is still on it.
_LATE_SECONDS = 0.1
_SLIP = 0.2  # the share of its measured travel by which a robot that takes velocities may drift
_WAY_SECONDS = 3.0  # of commanded motion, on which a blocked robot is looked for


def guard_for(scene: Snapshot, options: LoopOptions) -> Guard:
    """Returns a guard that moves only `options.joints`. Raises VertexRayError if it cannot."""
    if scene.robot is None:
        raise VertexRayError("the guard needs a URDF; set robot_description")
    names, fastest = scene.robot.joint_names, scene.robot.velocity_limits
    with about("guard.joints"):
        own = [names.index(values.choice(joint, "joint", names)) for joint in options.joints]
    speeds = np.zeros(len(names))
    speeds[own] = options.max_velocity or fastest[own]
    if unlimited := [names[index] for index in np.flatnonzero(np.isinf(speeds)).tolist()]:
        raise VertexRayError(
            f"the URDF has no velocity limit for {listed(unlimited, 3)}; set guard.max_velocity"
        )
    accelerations = dict(zip(options.joints, options.max_acceleration, strict=True))
    # A velocity stays in force until the next one is ready.
    latency = options.latency + (0 if options.output == POSITION else options.timeout)
    return Guard(scene, options.margin, speeds, accelerations, latency, timeout=options.timeout)


class Session:
    """Commands the robot from where it was measured, and compares the two from then on.

    Attributes:
        q: Where the commanded path ends, for all the robot's joints.
        velocity: The last command, likewise.
        guarded: The places of the guarded joints in those arrays.
        strays: Why the robot does not count as following, or nothing.
    """

    def __init__(self, scene: Snapshot, options: LoopOptions, measured: Floats) -> None:
        self.guard, self._options = guard_for(scene, options), options
        assert scene.robot is not None
        self.robot = scene.robot
        kinematics = self.robot.kinematics
        self.guarded = [kinematics.index[joint] for joint in options.joints]
        self.q, self.velocity = np.zeros((2, len(kinematics.names)))
        self.q[self.guarded] = measured
        self.strays = ""
        self._is_continuous = kinematics.is_continuous[self.guarded]
        self._trail = Trail(measured, np.zeros(len(measured)))
        self._drift = np.zeros(len(measured))
        self._measured = measured
        self._is_new = False  # whether no step has used that yet
        self._way = deque([measured], maxlen=math.ceil(_WAY_SECONDS * options.rate))

    def observe(self, measured: Floats) -> None:
        """Takes new values of the guarded joints."""
        if self._is_continuous.any():  # some drivers wrap them
            turns = np.round((self._trail.head - measured) / math.tau)
            measured = measured + math.tau * turns * self._is_continuous
        if self._options.output == POSITION:
            self._judge(self._trail.offset(measured, np.ones(len(measured), np.bool_)))
        else:
            forgiven = _SLIP * np.abs(measured - self._measured)
            self._drift = self._drift - np.clip(self._drift, -forgiven, forgiven)
            self._is_new = True
        self._measured = measured

    def last_passed(self) -> Floats | None:
        """Returns the commanded position, if any, at which the robot has stayed behind."""
        errors = np.abs(np.array(self._way) - self._measured).max(axis=1)
        nearest = int(errors.argmin())
        return self._way[nearest] if errors[nearest] <= self._options.max_deviation else None

    def wanted(self, command: Floats, dt: float) -> Floats:
        """Returns the velocities of all joints that a command asks for."""
        result = np.zeros(len(self.q))
        result[self.guarded] = command
        if self._options.input == POSITION:
            options = self._options
            shortest = 0 if options.output == POSITION else options.latency + options.timeout
            return velocity_towards(result, self.q, self.guard.limits, dt, shortest)
        return result

    def advance(self, wanted: Floats | None, dt: float) -> Step:
        """Takes one step towards the wanted velocities, or brakes if there are none.

        With velocities as the output, `dt` is also how long the last one has been in force.
        """
        if self._options.output != POSITION and (head := self.guard.retime(dt)) is not None:
            self.q[self.guarded] = head[self.guarded]
        q, is_new, self._is_new = self.q.copy(), self._is_new, False
        if is_new:
            q[self.guarded] = self._measured
        if wanted is None:
            step = self.guard.brake(q, self.velocity, dt)
        else:
            step = self.guard.step(q, self.velocity, wanted, dt)
        shift = (step.position - step.velocity * dt - self.q)[self.guarded]
        self.q, self.velocity = step.position.copy(), step.velocity
        self._trail.extend(step.velocity[self.guarded], dt, self._options.latency + _LATE_SECONDS)
        self._trail.head = self.q[self.guarded]
        if step.velocity.any():
            self._way.append(self._trail.head)
        self._drift = self._drift + shift
        if is_new and not self.strays:
            self._judge(self._drift)
        return step

    def _judge(self, offset: Floats) -> None:
        """Once it has strayed, a robot must be back where it was stopped to count as following."""
        if self.strays and not self._trail.is_at_rest:
            return
        worst = int(np.abs(offset).argmax())
        problem = ""
        if abs(offset[worst]) > self._options.max_deviation:
            problem = f"{self._options.joints[worst]} is off by over guard.max_deviation"
        else:
            # With velocities, the guard goes by the measured values, which may be what is off.
            of_all = np.zeros(len(self.q))
            of_all[self.guarded] = offset if self._options.output == POSITION else -offset
            if pair := self.guard.endangered_by(of_all):
                problem = f"that takes {pair[0]} too near {pair[1]}"
        self.strays = problem and (
            f"the robot strays from its commands: {problem}; "
            "pause the commands to start again from where it is"
        )
