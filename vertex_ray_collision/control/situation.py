"""What one step is decided on."""

import math
from time import perf_counter

from ..kernel import _native
from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from .course import Course
from .jacobians import Jacobians
from .joint_limits import JointLimits
from .tracking import Tracking
from .traffic import Reservation
from .views import Views
from .way import Way, way_of

_RANGE = 0.02  # metres beyond the margin at which a pair begins to steer


class Situation(_native.Situation):
    """The scene and the robot at the start of a step.

    Attributes:
        overrun: The seconds by which a velocity may stay in force for longer than `dt`.
        was_held: Whether a pair or a blockage held the arm in the last step.
        grips: The sign of the way in which each finger presses on something, or 0.
        others: What the robot's other arms have reserved.
        views: Of the scene, once the search begins.
        floors: Those of the proof, once the search has looked at the near pairs.
        deadline: Once `perf_counter` is past it, queries raise.
        is_in_contact: Whether bodies overlap. Only then are depths measured, which is slow.
    """

    views: Views

    def __init__(
        self,
        scene: Snapshot,
        tracking: Tracking,
        limits: JointLimits,
        jacobians: Jacobians,
        margin: float,
        dt: float,
        overrun: float,
        was_held: bool,
        grips: Floats,
        others: list[Reservation],
    ) -> None:
        super().__init__(tracking, jacobians.levers, margin, dt, overrun)
        self.scene, self.tracking, self.limits, self.jacobians = scene, tracking, limits, jacobians
        self.margin, self.dt, self.overrun = margin, dt, overrun
        self.was_held, self.grips, self.others = was_held, grips, others
        self.deadline, self.is_in_contact = math.inf, False
        self.floors: _native.FloorPolicy | None = None
        self._way: tuple[Floats, Way] | None = None
        for other in others:
            self._add_doubt(other.doubt)

    def way(self, velocity: Floats, course: Course | None) -> Way:
        """Returns where the robot goes with this step, which ends at `course` if on a path."""
        if self._way is None or self._way[0] is not velocity:
            self._way = velocity, way_of(self.tracking, velocity, course, self.dt, self.overrun)
        return self._way[1]

    def error_of(self, other: Reservation) -> float:
        """Returns the metres by which any point of another arm may be off its prediction."""
        return float(self.jacobians.levers @ other.doubt)

    def measure(self, q: Floats, other: Reservation | None = None) -> Distances:
        """Returns the pairs that are near enough at `q` to matter, or only those with an arm."""
        error = self.widest_error + (self.error_of(other) if other else 0)
        limit = self.margin + max(_RANGE, error + self.margin / 2)
        return (self.views.across(other) if other else self.scene).distances(
            q, limit, depths=self.is_in_contact, beyond_padding=True, timeout=self.time_left()
        )

    def time_left(self) -> float:
        """Returns the seconds to the deadline, or raises TimeoutError."""
        if (left := self.deadline - perf_counter()) <= 0:
            raise TimeoutError
        return left
