"""Slows the robot while a sensor's touch links close in on its points."""

import numpy as np

from ..sensing.options import is_held
from ..sensing.sensed import sensors_of
from ..values import Floats
from .floors import Pair
from .situation import Situation
from .unseen import shadow_name

_BRAKING = 0.5  # the share of the joints' acceleration that is counted on


def touch_pace(now: Situation, asked: Floats) -> tuple[float, list[Pair]]:
    """Returns the share of a velocity that may be tried, and the pair that decides it.

    A touch link is down to `touch_speed` where any other link would have to stop. So are fingers
    that hold something.
    """
    share, names, levers = 1.0, [], now.jacobians.levers
    for sensor, known in sensors_of(now.scene).items():
        options = known.options
        if not (asked.any() and (touching := options.touching(now.scene))):
            continue
        speed, zone = options.touch_speed, options.padding + now.margin
        held = next((name for name in touching if is_held(name)), None)
        gripping = float((np.abs(asked) * levers * now.limits.is_finger).max())
        if held and gripping * share > speed:
            share, names = speed / gripping, [(options.touch_links[0], held)]
        # At these rates the gap shrinks exponentially, within the joints' lag and braking.
        time = now.limits.braking_time(asked) / _BRAKING / 2 + 2 * now.tracking.lag.max() + now.dt
        limit = zone + time * float(levers @ np.abs(now.tracking.velocity)) + now.margin
        near = now.scene.distances(
            now.tracking.settled, limit, self_pairs=False, depths=False, timeout=now.time_left()
        )
        for row, pair in enumerate(near.names):
            if pair[0] not in touching or pair[1] not in (sensor, shadow_name(sensor)):
                continue
            closing = -float(near.gradients[row] @ asked)
            if near.distances[row] <= 0:  # in contact, it has no direction
                closing = _fastest(now, pair[0], asked)
            allowed = speed + max(near.distances[row] - zone, 0) / time
            if closing * share > allowed:
                share, names = allowed / closing, [pair]
    return share, names


def _fastest(now: Situation, name: str, velocity: Floats) -> float:
    """Returns the speed of the fastest corner of a body's box."""
    body = now.scene.body(name)
    now.jacobians.place(now.scene.base, now.tracking.settled)
    pose, jacobian = now.jacobians.of_link(body.holder)
    linear, angular = np.split(jacobian @ velocity, 2)
    corners = np.vstack([it.corners(pose @ body.holder_from_body) for it in body.elements])
    return float(np.linalg.norm(linear + np.cross(angular, corners - pose[:3, 3]), axis=1).max())
