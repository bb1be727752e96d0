"""Tells how well each sensor's points fit the robot: at first, and whenever that changes."""

import math
from collections.abc import Iterator

from ..errors import listed
from ..scene.snapshot import Snapshot
from ..sensing.sensed import Sensed, sensors_of
from ..wire.cdr import SECOND

_POOR_ERROR = 0.75  # of the self filter
_POOR_THROUGH = 0.15
_NEW_ERROR = 0.25  # of the self filter, from the last one that was told
_QUIET = 5 * SECOND


class FitLog:
    """Remembers what it has told of each sensor."""

    def __init__(self) -> None:
        self._told: dict[str, tuple[float, bool, int]] = {}  # the error, if poor, and when

    def lines(self, scene: Snapshot, now: int) -> Iterator[tuple[bool, str]]:
        """Yield the new lines, each with whether it is a warning. `now` is the steady time."""
        for name, known in sensors_of(scene).items():
            fit, self_filter = known.fit, known.options.self_filter
            error = -math.inf if fit.error is None else fit.error
            is_poor = _is_poor(known)
            if name in self._told:
                old, was_poor, when = self._told[name]
                has_changed = abs(error - old) > _NEW_ERROR * self_filter or is_poor != was_poor
                if not has_changed or now - when < _QUIET:
                    continue
            self._told[name] = error, is_poor, now
            fix = ". Calibrate it again, or set its time_offset" if is_poor else ""
            yield is_poor, f"sensor '{name}': {_describe(known)}{fix}"


def fit_values(scene: Snapshot) -> dict[str, str]:
    """Return the errors of the sensors that have seen the robot, for /diagnostics."""
    values = {}
    for name, known in sensors_of(scene).items():
        if known.fit.error is not None:
            values[f"{name}_fit_mm"] = f"{1e3 * known.fit.error:.1f}"
            values[f"{name}_fit"] = "poor" if _is_poor(known) else "good"
    return values


def _is_poor(known: Sensed) -> bool:
    fit = known.fit
    return (fit.error or 0) > _POOR_ERROR * known.options.self_filter or fit.through > _POOR_THROUGH


def _describe(known: Sensed) -> str:
    fit = known.fit
    text = "it has not seen the robot, so nothing is known of how they fit"
    if fit.error is not None:
        text = (
            f"its points lie {1e3 * fit.error:.1f} mm from the robot in the median, and "
            f"{fit.through:.0%} of its rays to the robot pass through"
        )
    filters = listed((f"{1e3 * metres:.0f} mm of {it}" for it, metres in fit.filters.items()), 3)
    return f"{text}; it cannot see what is within {filters}" if filters else text
