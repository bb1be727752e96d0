"""One step from what is asked to what is commanded, for the library and the node alike."""

import math
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from ..errors import explain
from ..scene.snapshot import Snapshot
from ..values import Floats
from .blockage import Blockage, tolerance_of
from .course import Course
from .floors import Pair
from .goals.goal import Goal, Wish
from .jacobians import Jacobians
from .joint_limits import JointLimits
from .movers import Movers, SeenAt
from .proof import Choice
from .search import Search
from .situation import Situation
from .touch import touch_pace
from .tracking import Tracking
from .traffic import Reservation, Traffic
from .unseen import Unseen
from .views import Views
from .way import way_of
from .yielding import Yielding

FREE, LIMITED, STOPPED = "free", "limited", "stopped"

_ROUNDING = 1e-9  # of a velocity, as of a joint that is sent to its very limit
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
        is_fault: Whether the reason is something other than a pair, a joint's limit or a grasp.
        directions: For each of `names`, the unit vector in the world along which its first body is
            blocked, (pairs, 3).
        progress: The share of a trajectory that is behind, if it follows one. Only its end gives 1.
    """

    velocity: Floats
    state: str
    names: list[Pair]
    reason: str
    position: Floats
    wanted: Floats
    is_fault: bool = False
    directions: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    progress: float | None = None


class SafetyFilter:
    """Joins what is known of the robot to the search for a step. It checks no arguments.

    The arguments are those of `Guard`. Call `start` first, and `watch` before each step unless it
    is given `movers` that someone else keeps up to date.

    Attributes:
        overrun: The seconds by which a velocity may stay in force for longer than its step.
        tolerance: By how much each joint may be off, beyond its lag and sag.
    """

    def __init__(
        self,
        scene: Snapshot,
        limits: JointLimits,
        margin: float,
        latency: float | None,
        timeout: float,
        max_deviation: float | None,
        traffic: Traffic | None = None,
        movers: Movers | None = None,
    ) -> None:
        assert scene.robot is not None
        self.limits, self._latency, self._timeout = limits, latency, timeout
        self.jacobians = Jacobians(scene.robot, limits)
        self._search = Search(scene, limits, margin)
        self.tolerance = tolerance_of(limits, max_deviation)
        self._unseen = Unseen(margin)
        self._margin, self.overrun = margin, 0.0
        self._movers = movers or Movers(self.jacobians.levers, limits.is_movable)
        self._yielding = Yielding(self._movers)
        self._traffic, self._robot = traffic, scene.robot
        self._views = Views(scene, self.jacobians)
        self._moved: list[str] = []  # the bodies, in the last step that saw the scene

    def start(
        self, position: Floats, velocity: Floats, drifts: bool, commanded: Floats | None = None
    ) -> None:
        """Takes the robot over as it is. `commanded` is what its servos hold, or NaN if unknown."""
        self.tracking = Tracking(self.limits, position, velocity, self._latency, drifts, commanded)
        self.blockage = Blockage(self.limits, self.tolerance)
        self._search.forget()
        self._yielding.forget()
        self.let_go()
        # The share of the command that is tried. In contact, a proof costs more the longer the way,
        # so when time runs out there, the robot backs off more slowly rather than not at all.
        self._pace = 1.0
        self._was_held = False

    def let_go(self) -> None:
        """Tells the other arms that this one is no longer commanded."""
        if self._traffic:
            self._traffic.release(self)

    def watch(self, scene: Snapshot, q: Floats, now: float, seen_at: SeenAt | None = None) -> None:
        """Looks for what moves by itself. The other arms tell of their own motion."""
        for other in self._others():
            q = np.where(other.joints, 0.0, q)
        self._movers.watch(scene, q, now, seen_at)

    def pursue(self, scene: Snapshot, goal: Goal, dt: float) -> Step:
        """Takes the step that is nearest to a goal's wish. Only the goal may raise."""
        limits = self.limits
        now = Situation(
            *(scene, self.tracking, limits, self.jacobians, self._margin, dt, self.overrun),
            *(self._was_held, self.blockage.grips, self._others()),
        )
        wish = goal.wish(now)
        asked = wish.velocity * limits.is_movable
        try:
            self._show(scene, now)
            now.deadline = perf_counter() + self._timeout  # only now: a first shadow takes a while
            choice = self._choose(now, Wish(asked, *wish[1:]))
        except Exception as error:  # whatever went wrong, the way last proved is still there
            if perf_counter() < now.deadline:
                return self.brake(dt, explain(error), is_fault=True)
            if now.is_in_contact:
                share = dt / max(limits.braking_time(asked), dt)
                self._pace = max(min(self._pace, share) / 2, _SLOWEST_PACE)
            return self.brake(dt, f"the step took over {self._timeout:g} s", is_fault=True)
        self._pace = min(self._pace * _PACE_GAIN, 1.0)
        return self._take(now, choice, asked, wish.limit)

    def brake(self, dt: float, reason: str, is_fault: bool = False) -> Step:
        """Takes one step of braking along the way last proved."""
        velocity, course = self._braked(dt)
        self._advance(velocity, dt, course, None)
        position = self.tracking.position
        return Step(velocity.copy(), STOPPED, [], reason, position, 0 * velocity, is_fault)

    def _show(self, scene: Snapshot, now: Situation) -> None:
        """Gives the search the scene with what is unseen, less the pairs of other arms alone."""
        if (whole := self._unseen.added_to(scene)) is not self._views.whole:
            self._views = Views(whole, self.jacobians)
        now.views, now.scene = self._views, whole
        if self._traffic:
            now.scene, self._moved = self._views.own, self._views.moved

    def _others(self) -> list[Reservation]:
        return self._traffic.besides(self, self._robot) if self._traffic else []

    def _choose(self, now: Situation, wish: Wish) -> Choice:
        allowed = self.blockage.allow(wish.velocity, self.tracking, now.dt)
        if allowed is not wish.velocity and allowed.tolist() != wish.velocity.tolist():
            is_arm = self.blockage.holds_arm
            if is_arm and self.tracking.course and self.tracking.is_moving:
                self._yielding.forget()
                return Choice(None, [])  # it stops on its path before it goes back
            wish = Wish(allowed) if is_arm else wish._replace(velocity=allowed, stride=None)
        share, touching = touch_pace(now, allowed)
        yielded = self._yielding.share(now, allowed)
        share = min(share, yielded)
        if wish.stride:
            asked_rate = (wish.stride[0].rate + wish.stride[1].rate) / 2  # that of the velocity
            rate = share * asked_rate if share < 1 else 1.0
            choice = self._search.along(now, *wish.stride, min(self._pace, rate))
        else:
            if (share := min(self._pace, share)) < 1:
                wish = wish._replace(velocity=allowed * share)
            choice = self._search.run(now, wish)
        step = self._braked(now.dt) if choice.velocity is None else (choice.velocity, choice.course)
        if not self._yielding.allows(now, *step, is_slowed=yielded < 1):
            choice = choice._replace(velocity=None)
        return choice._replace(names=touching) if touching and not choice.names else choice

    def _advance(
        self, velocity: Floats, dt: float, course: Course | None, now: Situation | None
    ) -> None:
        tracking, joints = self.tracking, self.limits.is_movable
        if self._traffic:
            step = velocity, course
            way = now.way(*step) if now else way_of(tracking, *step, dt, self.overrun)
            reservation = Reservation(
                self._robot, joints, self._moved, way.places, tracking.doubt * joints
            )
            self._traffic.reserve(self, reservation)
        tracking.advance(velocity, dt, course)

    def _braked(self, dt: float) -> tuple[Floats, Course | None]:
        if (course := self.tracking.course) is None:
            return self.limits.braked(self.tracking.velocity, dt), None
        later = course.braked(dt)
        return course.step_to(later, self.tracking, dt)[0], later

    def _take(self, now: Situation, choice: Choice, asked: Floats, slowed: str) -> Step:
        """`slowed` says why the goal has asked for less than its commander, if it has."""
        (velocity, names, limit, course), fault = choice, self.blockage.reason
        state, threats = LIMITED, self._yielding.threats
        if velocity is None:
            (velocity, course), state = self._braked(now.dt), STOPPED
        elif math.dist(velocity.tolist(), asked.tolist()) <= _ROUNDING and not fault:
            state, names, limit = LIMITED if slowed or threats else FREE, [], ""
        elif names or fault or threats:
            state = LIMITED if _makes_progress(velocity.tolist(), asked.tolist()) else STOPPED
        names = [pair for pair in names if pair not in threats]
        causes = [fault] * bool(fault) + [f"{a} is near {b}" for a, b in names]
        causes += [threat.reason for threat in threats.values()]
        reason, directions = ", ".join(causes) or slowed or limit, self._search.directions(names)
        if threats:
            directions = np.vstack([directions, *(it.normal for it in threats.values())])
        self._advance(velocity, now.dt, course, now)
        names += threats
        self._was_held = bool(names) or self.blockage.holds_arm
        position, is_fault = self.tracking.position, self.blockage.holds_arm
        return Step(velocity.copy(), state, names, reason, position, asked, is_fault, directions)


def _makes_progress(velocity: list[float], asked: list[float]) -> bool:
    progress = sum(abs(own) for own, it in zip(velocity, asked, strict=True) if own * it > 0)
    return progress > _STANDSTILL * max(map(abs, asked))
