"""The kinds of command. Their arrays are checked already."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from ..errors import VertexRayError, listed
from ..limits import check_guarded_points
from ..robot.joint_states import JointState
from ..scene.trajectory import Spline
from ..values import Floats
from .joint_limits import JointLimits

_HUGE = 1e6
_OLDEST, _EARLIEST = 0.5, 60.0  # seconds that a trajectory may be past its end, or before its stamp


class Positions(NamedTuple):
    """For the joints. One with NaN keeps its target. `age` is the seconds since it came."""

    values: Floats
    age: float = 0.0


class Velocities(NamedTuple):
    """For the joints."""

    values: Floats


class Twist(NamedTuple):
    """The linear velocity of a link's origin and its angular velocity, in the axes of a frame."""

    link: str
    values: Floats
    frame: str = ""


class Pose(NamedTuple):
    """Of a link, in a frame. `age` is the seconds since it came."""

    link: str
    values: Floats
    frame: str = ""
    age: float = 0.0


class WrongJointsError(VertexRayError):
    """A trajectory is not for the guarded joints."""


class WrongStampError(VertexRayError):
    """A trajectory's stamp is far from the present."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """For some joints. The others stand.

    Attributes:
        age: The seconds since its time 0, when it arrived.
    """

    joints: tuple[str, ...]
    spline: Spline
    age: float = 0.0

    @property
    def is_position(self) -> bool:
        """Whether it is a single point without a time."""
        return len(self.spline.times) == 1 and not self.spline.times.any()

    def check(self, limits: JointLimits) -> None:
        """Raises VertexRayError unless a guard with these limits can run it."""
        times = self.spline.times
        guarded = [
            name for name, moves in zip(limits.names, limits.is_movable, strict=True) if moves
        ]
        if not self.joints or len(set(self.joints)) < len(self.joints):
            raise WrongJointsError("the trajectory must name each of its joints once")
        if others := [name for name in self.joints if name not in guarded]:
            raise WrongJointsError(f"{listed(others, 3)}: the guard has only {listed(guarded)}")
        check_guarded_points(len(times))
        require_sane(self.spline.derivatives)
        if not (0 <= times[0] <= times[-1] < _HUGE and (np.diff(times) >= 1e-6).all()):
            raise VertexRayError("the trajectory's times must rise, from 0 or later")
        if not self.is_position and not -_EARLIEST < self.age < times[-1] + _OLDEST:
            raise WrongStampError(
                f"the trajectory's stamp is {abs(self.age):.3g} s in the "
                f"{'past' if self.age > 0 else 'future'}; check the clocks, or give the stamp 0"
            )
        positions = np.tile(np.clip(0, limits.lower, limits.upper), (len(times), 1))
        columns = [limits.names.index(name) for name in self.joints]
        positions[:, columns] = self.spline.derivatives[0]
        positions = np.array([limits.eased_in(row) for row in positions])
        for point, joint in np.argwhere((positions < limits.lower) | (positions > limits.upper)):
            raise VertexRayError(
                f"point {point} puts {limits.names[joint]} at {positions[point, joint]:.4g}, "
                f"outside its limits of {limits.lower[joint]:.4g} to {limits.upper[joint]:.4g}"
            )


Command: TypeAlias = Positions | Velocities | Twist | Pose | Trajectory


def require_sane(numbers: Floats) -> Floats:
    """Returns a copy, or raises VertexRayError."""
    if not (np.abs(numbers) < _HUGE).all():
        raise VertexRayError("it holds NaN, infinity or a huge number")
    return np.array(numbers, np.float64)


def from_array(numbers: Floats, count: int, are_positions: bool) -> Positions | Velocities:
    """Returns the command for so many joints, or raises VertexRayError."""
    if len(numbers) != count:
        raise VertexRayError(f"it has {len(numbers)} numbers, for {count} joints")
    return (Positions if are_positions else Velocities)(require_sane(numbers))


def from_state(state: JointState, joints: Sequence[str]) -> Positions | Velocities:
    """Returns the positions that a message has for these joints, or else its velocities.

    It may name other joints too, as a leader's gripper, or leave some out. Both at once is a typo.

    Raises:
        VertexRayError: It does not fit them.
    """
    _, names, positions, velocities = state
    numbers = positions if len(positions) else velocities
    if not names or len(numbers) != len(names) or len(set(names)) < len(names):
        raise VertexRayError("it must name each joint once, with a position or a velocity for each")
    given = dict(zip(names, numbers, strict=True))
    missing = [joint for joint in joints if joint not in given]
    if missing and (others := [name for name in names if name not in joints]):
        raise VertexRayError(f"it has {listed(others, 3)}, and lacks {listed(missing, 3)}")
    row = require_sane(np.array([given.get(joint, 0.0) for joint in joints]))
    if not len(positions):
        return Velocities(row)
    return Positions(np.where([joint in given for joint in joints], row, np.nan))
