"""Follows the paths through a TF tree from the fixed frame to others."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class NoPose(NamedTuple):
    """Why a frame has no pose. `age` is in seconds, for a frame that has gone stale."""

    reason: str
    frame: str
    age: float | None = None


class PathFold(Generic[T]):
    """Folds a value along the paths from the fixed frame to others, sharing their common steps.

    `edge(frame, upward)` gives the frame's parent, or a NoPose, or None for a root.
    `fold(value, frame, upward)` extends a value across that frame's edge. An edge is `upward` when
    it is above the fixed frame, so that a path crosses it from the child to the parent.
    """

    def __init__(
        self,
        fixed: str,
        start: T,
        edge: Callable[[str, bool], str | NoPose | None],
        fold: Callable[[T, str, bool], T],
    ) -> None:
        self._fixed, self._edge, self._fold = fixed, edge, fold
        self._values: dict[str, T | NoPose] = {fixed: start}
        frame = fixed
        while isinstance(parent := edge(frame, True), str) and parent not in self._values:
            self._values[parent] = self._extend(self._values[frame], frame, True)
            frame = parent
        self._above_fixed = parent if isinstance(parent, NoPose) else None

    def _extend(self, value: T | NoPose, frame: str, upward: bool) -> T | NoPose:
        return value if isinstance(value, NoPose) else self._fold(value, frame, upward)

    def __call__(self, frame: str) -> T | NoPose:
        values, path = self._values, dict[str, None]()
        while frame not in values:
            parent = self._edge(frame, False)
            if parent is None:
                values[frame] = self._above_fixed or NoPose(
                    f"no transform joins frame '{frame}' to '{self._fixed}'; publish one, or "
                    "check fixed_frame and frame_prefix",
                    frame,
                )
            elif isinstance(parent, NoPose):
                values[frame] = parent
            elif frame in path:
                values[frame] = NoPose(
                    f"frame '{frame}' is in a TF loop; give it one parent", frame
                )
            else:
                path[frame] = None
                frame = parent
        value = values[frame]
        for frame in reversed(path):
            value = values[frame] = self._extend(value, frame, False)
        return value
