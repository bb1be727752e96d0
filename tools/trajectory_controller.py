"""Stands in for joint_trajectory_controller, on a robot that is at once where it is sent."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline


class TrajectoryController:
    """Replaces its trajectory whole and at once, and joins the points by cubics."""

    def __init__(self, q: np.ndarray) -> None:
        self.q, self.is_blocked = np.array(q, float), False
        self._spline: CubicHermiteSpline | None = None

    def command(self, points: list[tuple[float, np.ndarray, np.ndarray]], now: float) -> None:
        """Takes times, positions and velocities. It refuses what the real one refuses."""
        times, positions, velocities = map(np.array, zip(*points, strict=True))
        assert not velocities[-1].any()
        self._spline = CubicHermiteSpline(times, positions, velocities)

    def advance(self, now: float) -> np.ndarray:
        """Returns the joint values at this time."""
        if self._spline is not None and not self.is_blocked:
            self.q = self._spline(np.clip(now, *self._spline.x[[0, -1]]))
        return self.q
