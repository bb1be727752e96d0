"""The guard's quadratic programme. The kernel solves it, in control/projection.hpp."""

from ..kernel import _native


class Projector:
    """Finds the point of a polyhedron that is nearest to a target."""

    unit_ball = staticmethod(_native.unit_ball)
    nearest = staticmethod(_native.project)
