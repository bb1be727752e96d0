"""Arms on position servos, in MuJoCo's physics. The servos' parameters are drawn at random.

The model has the URDF's inertias, as Pinocchio reads them, and no geometry: Coal judges contacts.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np
import pinocchio as pin

from .mjcf import axis_of, numbers, skeleton

_LONGEST_STEP = 0.002  # seconds of physics
_LOADING_TIME = 0.3  # seconds in which a payload is taken up or put down


@dataclass(frozen=True)
class Servos:
    """What a vendor's model gives. Stiffness and lag have one number for each joint."""

    stiffness: Sequence[float]  # N m/rad
    lag: Sequence[float]  # seconds
    armature: float  # kg m², of the rotor
    friction: float  # N m
    backlash: float  # radians either way
    bits: int  # of the encoders
    payload: float  # kg, at most


class ServoArm:
    """Takes positions and gives encoder readings. The joints that are not named stay at 0.

    Args:
        sags: Whether gravity is left uncompensated. By default that is drawn too.

    Attributes:
        payload: The kilograms that the link `hand` is to carry.
    """

    def __init__(
        self,
        urdf: str,
        joints: Sequence[str],
        hand: str,
        servos: Servos,
        start: np.ndarray,
        random: np.random.Generator,
        sags: bool | None = None,
    ) -> None:
        self.sags = bool(random.random() < 0.6) if sags is None else sags
        self.lag = np.array(servos.lag) * random.uniform(0.8, 1.2, len(joints))
        self.delay, self.payload = random.uniform(0, 0.02), 0.0
        self._random, self._count = random, math.tau / 2**servos.bits
        self._noise = self._count * random.uniform(0, 0.5)
        self._sees_backlash = random.random() < 0.5
        source = pin.buildModelFromUrdf(urdf)
        self._model = mujoco.MjModel.from_xml_string(self._mjcf(source, joints, servos))
        self._data = mujoco.MjData(self._model)
        self._motors = np.array([self._model.joint(name).id for name in joints])
        self._hand = self._model.body(source.names[_joint_of(source, hand)]).id
        self._data.qpos[self._motors] = self._data.ctrl[:] = start
        self._waiting: deque[tuple[float, np.ndarray]] = deque()
        self.advance(None, 1.0)

    @property
    def q(self) -> np.ndarray:
        """Where the links truly are."""
        return self._data.qpos[self._motors] + self._data.qpos[self._motors + 1]

    def measure(self) -> np.ndarray:
        """Returns what the encoders read."""
        q = self.q if self._sees_backlash else self._data.qpos[self._motors]
        return (
            np.round((q + self._random.normal(0, self._noise, len(q))) / self._count) * self._count
        )

    def push(self, torques: np.ndarray | float) -> None:
        """Applies these torques from outside, from now on."""
        self._data.qfrc_applied[self._motors] = torques

    def block(self, joint: int, highest: float | None) -> None:
        """Puts a hard stop in a joint's way, or takes it away."""
        self._model.jnt_range[self._motors[joint], 1] = 100 if highest is None else highest

    def advance(self, command: np.ndarray | None, seconds: float) -> None:
        """Takes a command, if there is one, and lets this time pass."""
        data = self._data
        if command is not None:
            self._waiting.append((data.time + self.delay, command))
        weight = data.xfrc_applied[self._hand, 2:3]
        weight += (-9.81 * self.payload - weight) * min(3 * seconds / _LOADING_TIME, 1)
        steps = math.ceil(seconds / _LONGEST_STEP)
        self._model.opt.timestep = seconds / steps
        for _ in range(steps):
            while self._waiting and self._waiting[0][0] <= data.time:
                data.ctrl[:] = self._waiting.popleft()[1]
            mujoco.mj_step(self._model, data)

    def _mjcf(self, source: pin.Model, joints: Sequence[str], servos: Servos) -> str:
        root, bodies = skeleton(source, compensated=not self.sags)
        actuators = SubElement(root, "actuator")
        stiffness = np.array(servos.stiffness) * self._random.uniform(0.8, 1.25, len(joints))
        for name, damping in zip(joints, stiffness * self.lag, strict=True):
            body = bodies[source.getJointId(name)]
            self._add_joint(body, name, axis_of(source, name), damping, servos)
        for name, kp in zip(joints, stiffness, strict=True):
            SubElement(actuators, "position", numbers(kp=kp), joint=name)
        return tostring(root, "unicode")

    def _add_joint(
        self, body: Element, name: str, axis: np.ndarray, damping: float, servos: Servos
    ) -> None:
        """Adds the motor's hinge, and one for the play of its gears."""
        friction, play = self._random.uniform(0.5, 1.5, 2) * (servos.friction, servos.backlash)
        hard = numbers(axis=axis, solreflimit=(0.005, 1), solimplimit=(0.999, 0.9999, 0.001))
        motor = numbers(
            damping=damping, armature=servos.armature, frictionloss=friction, range=(-100, 100)
        )
        SubElement(body, "joint", hard | motor, name=name)
        gears = numbers(damping=0.01, armature=servos.armature / 3, range=(-play, play))
        SubElement(body, "joint", hard | gears)


def _joint_of(model: pin.Model, link: str) -> int:
    return model.frames[model.getFrameId(link, pin.BODY)].parentJoint
