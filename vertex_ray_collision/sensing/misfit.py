"""Refuses a frame that contradicts the model, and names the likely cause."""

import numpy as np

from ..errors import VertexRayError
from ..geometry.poses import apply, inverse
from ..scene.snapshot import Snapshot
from ..values import Floats
from .fit import FEWEST_ON, ROBOT, Fit, tallies
from .options import SensorOptions
from .rays import Rays

# Rows in optical axes, times this, are in a link's: x ahead, y to the left and z up.
_TO_LINK_AXES = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
_AXES = {
    "it looks along z, but its frame has x ahead; use the camera's optical frame": _TO_LINK_AXES,
    "it looks along x, as Gazebo's clouds do, but its frame has z ahead; use the camera's link "
    "as its frame": _TO_LINK_AXES.T,
    "it looks along -z, as in OpenGL and MuJoCo, but its frame has z ahead; turn that frame half "
    "round its x axis": np.diag([1.0, -1, -1]),
}
_UNITS = 1 / 1000, 1 / 100, 1 / 10, 1 / 8, 1 / 4, 4, 8, 10, 100, 1000  # as drivers mix them up
# For a guess to count, this share of the rays to the robot must end on it. For a solid, so must
# this share of those to it, and of all.
_OF_ROBOT, _OF_SOLID, _OF_ALL = 0.25, 0.6, 0.2
_OF_STRAY = 0.4  # in place of the first, if they are few enough to be false matches


class Misfit:
    """Compares one frame with the scene.

    Args:
        rays: The frame's sample.
        pose: World from sensor.
    """

    def __init__(self, rays: Rays, pose: Floats, scene: Snapshot, options: SensorOptions) -> None:
        self._rays, self._pose, self._scene, self._options = rays, pose, scene, options
        self.counts = tallies(rays, scene, options.self_filter)

    def check(self, before: Fit, is_first: bool) -> None:
        """Raise VertexRayError if the sensor sees through the model, or would fit it otherwise.

        Wrong axes may turn the view away from all bodies, and a wrong unit may put all returns
        before them. So until the sensor has seen something where it is, those are tried too. One
        plane is much like another, so a solid counts for that only in the first frame.
        """
        passed = self._seen_through(before)
        is_proven = before.seen or any(tally.fits for tally in self.counts.values())
        if passed is None and is_proven:
            return
        if mistake := self._mistake(by_solids=is_first or passed is not None):
            raise VertexRayError(mistake)
        if passed is None:
            return
        fix = "check its calibration, its depth_scale, and the axes of its frame"
        if passed == ROBOT and ROBOT in before.seen:
            fix = "if that comes with motion, set time_offset; otherwise calibrate it again"
        elif passed != ROBOT:
            fix += f"; if {passed} is not really there, give it `solid: false`"
        raise VertexRayError(f"it sees through {passed or 'the robot'}; {fix}")

    def _seen_through(self, before: Fit) -> str | None:
        """A solid that the sensor has never seen, while it has seen other things, is a fence."""
        passed = [name for name, tally in self.counts.items() if tally.is_seen_through]
        if ROBOT in passed:
            return ROBOT
        if any(tally.fits for tally in self.counts.values()):
            return None
        return next((name for name in passed if name in before.seen or not before.seen), None)

    def _mistake(self, by_solids: bool) -> str:
        """Return the wrong unit, axes or pose that would explain the frame, if any would."""
        rays, within = self._rays, self._options.self_filter
        for factor in _UNITS:
            ranges = rays.ranges * factor
            near = sum(
                np.count_nonzero(np.abs(ranges - meetings["range"]) <= within)
                for meetings in (rays.robot, rays.solid)
            )
            if near >= FEWEST_ON and self._would_fit(rays.points * factor, self._pose, by_solids):
                return (
                    f"its ranges are {1 / factor:g} times those of the model; multiply its "
                    f"depth_scale by {factor:g}"
                )
        points, pose, in_metres = rays.points, self._pose, self._pose.copy()
        in_metres[:3, 3] /= 1000
        in_own_frame = apply(inverse(pose), points)
        guesses: dict[str, tuple[Floats, Floats]] = {
            **{fix: (points @ to, pose) for fix, to in _AXES.items()},
            "its pose is inverted; give world from sensor": (points, inverse(pose)),
            "its pose is in millimetres; give it in metres": (points, in_metres),
            "its points are in the world's frame, not in its own": (in_own_frame, pose),
        }
        return next((fix for fix, it in guesses.items() if self._would_fit(*it, by_solids)), "")

    def _would_fit(self, points: Floats, pose: Floats, by_solids: bool) -> bool:
        rays = Rays.traced(points, pose, self._scene, self._options)
        counts = tallies(rays, self._scene, self._options.self_filter)
        if any(tally.is_seen_through for tally in counts.values()):
            return False
        for name, tally in counts.items():
            if name == ROBOT:  # a surface that merely runs through it does not end at its outline
                least = max(_OF_ROBOT * tally.meeting, rays.robot["explains"].sum() / 2)
                least = max(least, min(tally.stray, _OF_STRAY * tally.meeting))
            else:
                least = max(_OF_SOLID * tally.meeting, _OF_ALL * len(points))
            if tally.flush >= max(least, FEWEST_ON, tally.through) and (by_solids or name == ROBOT):
                return True
        return False
