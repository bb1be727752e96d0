"""The guard's quadratic programme, solved by SciPy's non-negative least squares.

The nearest point of a polyhedron is a least-distance problem, whose dual is such a fit (Lawson and
Hanson, "Solving least squares problems", 1974, chapter 23).
"""

import numpy as np

from ..errors import required_module
from ..values import Floats

TOLERANCE = 1e-9  # by which a solution may miss a bound


class Projector:
    """Finds the point of a polyhedron that is nearest to a target."""

    def __init__(self) -> None:
        with required_module("scipy", "the guard"):
            import scipy.interpolate  # noqa: F401  (for paths, which must not wait for it)
            from scipy.linalg.lapack import dpotrf, dtrtri
            from scipy.optimize import nnls
        self._factor, self._invert, self._fit = dpotrf, dtrtri, nnls

    def unit_ball(self, metric: Floats) -> Floats:
        """Returns the matrix that maps the unit ball to that of a positive definite metric."""
        upper, _ = self._factor(metric)
        inverse: Floats = self._invert(upper)[0]
        return inverse

    def nearest(
        self, target: Floats, ball: Floats, rows: Floats, bounds: Floats
    ) -> tuple[Floats, Floats] | None:
        """Returns the x nearest to `target` with `rows @ x >= bounds`, or None if there is none.

        With it comes a weight for each row, which is positive where that row holds x back.

        Args:
            target: (n,).
            ball: What `unit_ball` gave for the metric, (n, n).
            rows: (m, n).
            bounds: (m,), all finite.
        """
        missing = bounds - rows @ target
        scale = missing.max()
        if scale <= TOLERANCE:
            return target, np.zeros(len(rows))
        system = np.empty((len(target) + 1, len(rows)))
        system[:-1] = (rows @ ball).T
        system[-1] = missing / scale
        goal = np.zeros(len(system))
        goal[-1] = 1
        try:
            weights, _ = self._fit(system, goal)
        except (RuntimeError, np.linalg.LinAlgError):  # it did not converge
            return None
        fitted = system @ weights
        if fitted[-1] > 1 - 1e-10:  # an exact fit proves that the rows contradict each other
            return None
        return target + ball @ fitted[:-1] * (scale / (1 - fitted[-1])), weights
