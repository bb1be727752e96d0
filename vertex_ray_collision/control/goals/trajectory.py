"""The goal that is given as a trajectory."""

import math
from dataclasses import replace

import numpy as np

from ...scene.trajectory import Spline, short_way
from ...values import Floats
from ..commands import Positions, Trajectory
from ..course import Course
from ..joint_limits import JointLimits
from ..path import Path
from ..situation import Situation
from ..tracking import NOISE, Tracking
from .goal import Wish
from .joints import PositionGoal

_ON_PATH = 1e-4  # metres
_THERE = 1e-7  # radians
_CATCHING_UP = 0.5  # seconds; the trajectory waits for a robot that would need longer
_SLOWED = "the joints' limits slow the trajectory"


class TrajectoryGoal:
    """Runs along a trajectory. Commands that are off it, as after a replacement, first catch up.

    A single point without a time has no path, and is followed as a position is.
    """

    def __init__(self, limits: JointLimits) -> None:
        self._limits = limits
        self._trajectory: Trajectory | None = None
        self._course: Course | None = None
        self._point: PositionGoal | None = None
        self._grips = np.zeros(len(limits.names))
        self._first = 0.0  # the place at which the course began
        self._progress, self._is_done = 0.0, False

    @property
    def place(self) -> float:
        """How far the commands have come, in seconds of the trajectory's own time."""
        return self._course.place if self._course else 0.0

    def has_begun(self, trajectory: object) -> bool:
        """Returns whether a step has been taken on this trajectory."""
        return trajectory is self._trajectory and (self._course or self._point) is not None

    def aim(self, command: Trajectory) -> None:
        if command is not self._trajectory:
            self._trajectory, self._course = command, None
            self._progress, self._is_done = 0.0, False

    def pause(self) -> None:
        """Takes note that the robot brakes."""
        self._point = None

    def progress(self, tracking: Tracking, resumes: bool = False) -> float:
        """Returns the share that is behind, after a step. Only the end itself gives 1.

        Args:
            resumes: Whether commands that have been at the end, and have left it, go back there.
        """
        course = self._catch_up_with(tracking)
        end = course.position + course.offset if course and course.is_over else None
        if self._point and self._limits.braking_time(tracking.velocity) < _THERE:
            end = self._point.target
        if end is not None:
            off = np.abs(end - tracking.sent_to) * self._limits.is_movable / self._limits.scale
            off *= self._grips * (end - tracking.sent_to) <= 0
            if resumes and off.max() > NOISE:
                self._is_done = False
            self._is_done |= bool(off.max() <= (NOISE / 4 if tracking.drifts else _THERE))
        if course:
            share = (course.place - self._first) / max(course.path.end - self._first, 1e-9)
            self._progress = min(max(share, self._progress), 1 - 1e-9)
        return 1.0 if self._is_done else self._progress

    def wish(self, now: Situation) -> Wish:
        assert self._trajectory is not None
        limits, tracking, self._grips = self._limits, now.tracking, now.grips
        if self._trajectory.is_position:
            self._point = self._point or PositionGoal(limits)
            self._point.aim(
                Positions(self._spline(np.full(len(limits.names), np.nan)).last_position)
            )
            return self._point.wish(now)
        self._point = None
        course = self._catch_up_with(tracking) or self._begin(now)
        if tracking.course is not course and not course.is_over:
            if now.was_held:  # the place then stays with the robot
                course = course.nearer_to(tracking.position)
            if now.was_held or not tracking.is_moving:
                course = course.matching(tracking.velocity)
        course = self._course = self._gripping(course, tracking)
        if course.is_over:
            way = (course.position + course.offset - tracking.sent_to) * limits.is_movable
            return Wish(limits.towards(way * (not self._is_done), now.dt), slides=False)
        return self._run(now, course)

    def _gripping(self, course: Course, tracking: Tracking) -> Course:
        """A finger that has closed on something leaves the path, until that opens it again."""
        if not self._grips.any() and np.isnan(course.stays).all():
            return course
        further = course.path.at(course.place) - course.offset - tracking.position
        is_gripping = (self._grips != 0) & (self._grips * further >= 0)
        return replace(course, stays=np.where(is_gripping, tracking.position, np.nan))

    def _run(self, now: Situation, course: Course) -> Wish:
        limits, tracking, dt = self._limits, now.tracking, now.dt
        error = (course.position - tracking.position) * limits.is_movable
        is_left_behind = 2 * math.sqrt(limits.braking_time(error)) > _CATCHING_UP
        later = (
            course.braked(dt) if is_left_behind else course.advanced(dt, 1.0, now.tracking.fastest)
        )
        if now.jacobians.levers @ np.abs(error) <= _ON_PATH:
            velocity, keeps_up = course.step_to(later, tracking, dt)
            if keeps_up:
                limit = _SLOWED * (later.rate < 0.999 and not later.is_over)
                return Wish(velocity, limit, slides=False, stride=(course, later))
        self._course = later
        along, back = (later.position - course.position) / dt, limits.towards(error / 2, dt)
        return Wish(along + back, slides=False, correction=back)

    def _catch_up_with(self, tracking: Tracking) -> Course | None:
        """Steps and braking on the path move the course on."""
        if self._course and tracking.course and tracking.course.path is self._course.path:
            self._course = tracking.course
        return self._course

    def _begin(self, now: Situation) -> Course:
        assert self._trajectory is not None
        limits, tracking, age = self._limits, now.tracking, self._trajectory.age
        is_named = np.isin(limits.names, self._trajectory.joints)
        braking = tracking.velocity * ~is_named
        q = tracking.sent_to + braking * limits.braking_time(braking) / 2  # the others stop there
        spline = self._on_nearest_turn(self._spline(q), q, tracking.turns)
        if spline.times[0] - age > 1e-6:
            spline = self._with_first_leg(spline, q, tracking.velocity * is_named, age)
        elif len(spline.times) == 1:
            spline = spline.starting_at(spline.last_position, 0 * q, spline.times[0] - 1)
        path = Path(spline, limits, now.jacobians.levers)
        self._first = min(max(age, path.start), path.end)
        offset, stays = tracking.sent_to - tracking.position, np.full(len(q), np.nan)
        return Course(path, self._first, 0.0, offset, stays).matching(tracking.velocity)

    def _with_first_leg(self, spline: Spline, q: Floats, velocity: Floats, age: float) -> Spline:
        """Returns the spline from the present, as a controller has it if there is time for that."""
        wait, braking_time = spline.times[0] - age, self._limits.braking_time
        if len(spline.times) > 1 and wait < braking_time(velocity):
            # It would only put a corner into the path, so that is drawn back instead.
            velocity = spline.first_velocity
            return spline.starting_at(spline.derivatives[0, 0] - velocity * wait, velocity, age)
        joined = spline.starting_at(q, velocity, age)
        bend = (spline.derivatives[0, 0] - q) / wait - (velocity + spline.derivatives[1, 0]) / 2
        if 6 * braking_time(bend) > wait:  # a curve that the joints could not run becomes a line
            return replace(joined, orders=np.concatenate([[0], spline.orders]))
        return joined

    def _spline(self, standing: Floats) -> Spline:
        """Returns the trajectory over all the robot's joints."""
        assert self._trajectory is not None
        given = self._trajectory.spline
        derivatives = np.zeros((3, len(given.times), len(standing)))
        derivatives[0] = standing
        columns = [self._limits.names.index(joint) for joint in self._trajectory.joints]
        derivatives[:, :, columns] = given.derivatives
        return replace(given, derivatives=derivatives)

    def _on_nearest_turn(self, spline: Spline, q: Floats, turns: Floats) -> Spline:
        """Endless joints go the short way onto the path, and so do those that a driver wraps."""
        limits, derivatives = self._limits, spline.derivatives.copy()
        wraps = (limits.turns_fully & np.isinf(limits.upper)) | (turns != 0)
        derivatives[0] += short_way(derivatives[0, 0], q, wraps) - derivatives[0, 0]
        eased = [limits.eased_in(row) for row in derivatives[0]]
        derivatives[0] = np.where(limits.is_movable, eased, q)
        return replace(spline, derivatives=derivatives)
