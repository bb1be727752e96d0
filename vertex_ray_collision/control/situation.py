"""What one step is decided on."""

from collections.abc import Collection
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from .course import Course
from .joint_limits import JointLimits
from .tracking import Tracking
from .traffic import Reservation
from .twists import Twists
from .way import Way, way_of

SETTLING_TIME = 0.03  # seconds; a pair closes its last room no faster
_LOOK_AHEAD = 1.2  # times as far as the proof
_RANGE = 0.02  # metres beyond the margin at which a pair begins to steer


@dataclass(slots=True)
class Situation:
    """The scene and the robot at the start of a step.

    Attributes:
        overrun: The seconds by which a velocity may stay in force for longer than `dt`.
        was_held: Whether a pair or a blockage held the arm in the last step.
        grips: The sign of the way in which each finger presses on something, or 0.
        others: What the robot's other arms have reserved.
        deadline: Once `perf_counter` is past it, queries raise.
        error: The metres by which any point of the robot may be off the prediction.
        widest_error: Likewise, if the lags are off too, as far as they may be.
        is_in_contact: Whether bodies overlap. Only then are depths measured, which is slow.
    """

    scene: Snapshot
    tracking: Tracking
    limits: JointLimits
    twists: Twists
    margin: float
    dt: float
    overrun: float
    was_held: bool
    grips: Floats
    others: list[Reservation]
    deadline: float = 0.0
    error: float = 0.0
    widest_error: float = 0.0
    is_in_contact: bool = False
    _way: tuple[Floats, Way] | None = field(default=None, init=False)

    @property
    def doubt(self) -> Floats:
        """By how much each joint may be off the prediction, also those of the other arms."""
        return sum((other.doubt for other in self.others), self.tracking.doubt)

    @property
    def moved(self) -> list[str]:
        """The names of the bodies that this arm moves."""
        return [body.name for body in self.scene.robot_bodies if self.twists.moves(body.holder)]

    @property
    def own_pairs(self) -> Snapshot:
        """The scene, with only the pairs that have one of those."""
        return self.scene.focused(self.moved)

    @property
    def horizon(self) -> float:
        """The seconds that steering looks ahead."""
        return _LOOK_AHEAD * self.duration(self.tracking.velocity) + SETTLING_TIME

    @property
    def fastest(self) -> Floats:
        """Each joint's speed limit, or what it can do if that is less."""
        return np.asarray(np.minimum(self.limits.velocity, self.tracking.top_speed.allowed))

    def weigh_doubt(self, velocity: Floats) -> None:
        """Works out `error` and `widest_error`, for a step at about this velocity."""
        tracking, levers = self.tracking, self.twists.levers
        spread = (tracking.most_lag - tracking.least_lag) * np.abs(velocity)
        self.error = float(levers @ tracking.doubt)
        self.widest_error = self.error + float(levers @ spread) / 4

    def allowed(self) -> tuple[Floats, Floats]:
        """Returns the lowest and highest velocities that can be kept up to the horizon."""
        down, up = self.limits.room(self.tracking.sent_to)
        horizon, fastest = self.horizon, self.fastest
        return np.maximum(down / horizon, -fastest), np.minimum(up / horizon, fastest)

    def duration(self, velocity: Floats) -> float:
        """Returns for how long this velocity would have to last to cover a step and its braking."""
        return self.dt + self.overrun + self.limits.braking_time(velocity) / 2

    def stops_within_limits(self, velocity: Floats) -> bool:
        """Returns whether a step and its braking end within the position limits."""
        way = velocity * (self.duration(velocity) - self.overrun)
        down, up = self.limits.room(self.tracking.sent_to)
        return bool(np.maximum(way - up, down - way).max() <= 1e-12)

    def way(self, velocity: Floats, course: Course | None) -> Way:
        """Returns where the robot goes with this step, which ends at `course` if on a path."""
        if self._way is None or self._way[0] is not velocity:
            way = way_of(self.tracking, self.limits, velocity, course, self.dt, self.overrun)
            self._way = velocity, way
        return self._way[1]

    def across(self, other: Reservation, own: Collection[str] = ()) -> Snapshot:
        """Returns the scene with only the pairs of another arm with this one, or with `own`."""
        others = [name for name in other.bodies if name in self.scene]
        return self.scene.focused(own or self.moved, others)

    def error_of(self, other: Reservation) -> float:
        """Returns the metres by which any point of another arm may be off its prediction."""
        return float(self.twists.levers @ other.doubt)

    def measure(self, q: Floats, other: Reservation | None = None) -> Distances:
        """Returns the pairs that are near enough at `q` to matter, or only those with an arm."""
        error = self.widest_error + (self.error_of(other) if other else 0)
        limit = self.margin + max(_RANGE, error + self.margin / 2)
        return (self.across(other) if other else self.scene).distances(
            q, limit, depths=self.is_in_contact, beyond_padding=True, timeout=self.time_left()
        )

    def time_left(self) -> float:
        """Returns the seconds to the deadline, or raises TimeoutError."""
        if (left := self.deadline - perf_counter()) <= 0:
            raise TimeoutError
        return left
