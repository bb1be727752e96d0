"""From the twist of one link to joint velocities, short of singularities and joint limits."""

import numpy as np

from ...kernel._native import project, unit_ball
from ...values import Floats
from ..jacobians import TURN_WEIGHT, Jacobians
from ..situation import Situation
from .goal import Wish

# Singular values are in metres per radian, and these in shares of the robot's size.
_LEAST_GAIN = 0.02  # the smallest singular value that a motion may lead to
_WEAK_GAIN = 0.25  # below it, a singular value is watched
_WORTHWHILE = 0.1  # the gain that a twist must keep, for a spare joint to help it
_DAMPING = 0.1  # of that least one
_FLAT = 0.05  # per radian; a direction that changes its own singular value less leads to none
_SHORT_TURN_WEIGHT = 0.03  # with under six joints, where the position goes first
_PROBE = 1e-6  # radians
_AGILITY = 20.0  # rad/s along a singular direction, for each unit of its value
# What the joints' own motion counts in a detour, against the link's, and what slowing down does.
_DETOUR, _CHEAP_DETOUR, _SLOWING = 0.05, 2e-4, 0.002
_NOTICED = 0.02  # the share of the twist that must be lost for the step to count as limited


class Reach:
    """How a link moves with the joints at `q`.

    Attributes:
        pose: World from link.
    """

    def __init__(self, now: Situation, link: str, q: Floats) -> None:
        jacobians = now.jacobians
        self._now, self._link, self._q, self._size = now, link, q, jacobians.size
        self._joints = jacobians.carriers(link)
        self.pose, jacobian = self._jacobian_at(jacobians, q)
        self._jacobian = jacobian * self._weights(TURN_WEIGHT)[:, None]
        weights = self._weights(TURN_WEIGHT if len(self._joints) >= 6 else _SHORT_TURN_WEIGHT)
        weighted = jacobian * weights[:, None]
        self._weighted, self._axis_weights, self._metric = weighted, weights, weighted.T @ weighted
        self._edge = f"{link} is at the edge of its reach, or near a singularity"
        damping = _DAMPING * _LEAST_GAIN * weights[-1] / TURN_WEIGHT
        damped = self._metric + damping**2 * np.eye(len(self._joints))
        inverse = np.linalg.solve(damped, weighted.T)
        inverse = (2 * inverse - inverse @ weighted @ inverse) * weights  # refined once
        self._inverse = np.zeros((len(q), 6))
        self._inverse[self._joints] = inverse

    def joints_for(self, twist: Floats) -> Floats:
        """Returns the least joint velocities that come nearest to a twist in the world's axes."""
        return np.asarray(self._inverse @ twist)

    def problem_with(self, twist: Floats) -> str:
        """Returns, in words, that most of a twist is beyond the link's reach, if it is."""
        made, wanted = (
            self._weighted @ self.joints_for(twist)[self._joints],
            twist * self._axis_weights,
        )
        return self._edge * bool(np.linalg.norm(made - wanted) > np.linalg.norm(wanted) / 2)

    def wish(self, wanted: Floats, keeps_direction: bool) -> Wish:
        """Returns the joint velocities that move the link most like `wanted`, within its reach.

        Args:
            keeps_direction: Whether to slow down as a whole where the link cannot go on.
        """
        own = wanted[self._joints]
        if not own.any():
            return Wish(wanted, link=self._link)
        rows, bounds, causes = self._bounds()
        if (missing := bounds - rows @ own).max() <= 0:
            return Wish(wanted, link=self._link)
        if keeps_direction:
            found = _slowed(own, self._with_detour(_CHEAP_DETOUR), rows, bounds)
            if found is None or self._gain(found[0]) < _WORTHWHILE * self._size:
                found = _slowed(own, self._with_detour(_DETOUR), rows, bounds)
        else:
            found = project(own, unit_ball(self._with_detour(_DETOUR)), rows, bounds)
        velocity = np.zeros(len(wanted))
        velocity[self._joints], weights = found or (0.0, missing)
        lost = own - velocity[self._joints]
        is_noticed = lost @ self._metric @ lost > _NOTICED**2 * (own @ self._metric @ own)
        return Wish(velocity, causes[int(weights.argmax())] * bool(is_noticed), self._link)

    def _with_detour(self, weight: float) -> Floats:
        return np.asarray(self._metric + (weight * self._size) ** 2 * np.eye(len(self._joints)))

    def _gain(self, velocity: Floats) -> float:
        """Returns how fast the link moves for each unit of these joint velocities."""
        return float(np.sqrt(velocity @ self._metric @ velocity / (velocity @ velocity + 1e-30)))

    def _bounds(self) -> tuple[Floats, Floats, list[str]]:
        """Returns rows and bounds for the joint velocities, and the cause of each in words."""
        now, joints, least = self._now, self._joints, _LEAST_GAIN * self._size
        _, found, directions = np.linalg.svd(self._jacobian)
        gains = np.concatenate([found, np.zeros(len(joints) - len(found))])
        speeds = _AGILITY * (gains + least) / self._size
        down, up = -speeds, speeds.copy()
        for index in np.flatnonzero(found < _WEAK_GAIN * self._size).tolist():
            slope = (self._gains_along(directions[index])[index] - gains[index]) / _PROBE
            if abs(slope) > _FLAT * self._size:
                speed = min(max(gains[index] - least, 0) / abs(slope) / now.horizon, speeds[index])
                (down if slope > 0 else up)[index] = -speed * np.sign(slope)
        low, high = (room[joints] / now.horizon for room in now.limits.room(now.tracking.sent_to))
        units = np.eye(len(joints))
        rows = np.concatenate([directions, -directions, units, -units])
        bounds = np.maximum(np.concatenate([down, -up, low, -high]), -1e6)
        limited = [f"{now.limits.names[joint]} is at its position limit" for joint in joints]
        return rows, bounds, [self._edge] * (2 * len(joints)) + limited * 2

    def _gains_along(self, direction: Floats) -> Floats:
        q = self._q.copy()
        q[self._joints] += _PROBE * direction
        jacobian = (
            self._jacobian_at(self._now.jacobians, q)[1] * self._weights(TURN_WEIGHT)[:, None]
        )
        return np.asarray(np.linalg.svd(jacobian, compute_uv=False))

    def _jacobian_at(self, jacobians: Jacobians, q: Floats) -> tuple[Floats, Floats]:
        jacobians.place(self._now.scene.base, q)
        pose, jacobian = jacobians.of_link(self._link)
        return pose, jacobian[:, self._joints]

    def _weights(self, turn: float) -> Floats:
        return np.array([1, 1, 1, *[turn * self._size] * 3])


def _slowed(
    wanted: Floats, metric: Floats, rows: Floats, bounds: Floats
) -> tuple[Floats, Floats] | None:
    """The velocity is a share of the wanted one plus a detour, and the share is cheap to lower."""
    count = len(wanted)
    both = np.zeros((count + 1, count + 1))
    both[:count, :count], both[count, count] = metric, _SLOWING**2 * (wanted @ metric @ wanted)
    to_velocity = np.column_stack([np.eye(count), wanted])
    found = project(np.eye(count + 1)[count], unit_ball(both), rows @ to_velocity, bounds)
    return found and (to_velocity @ found[0], found[1])
