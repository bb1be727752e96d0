"""The clearance over time as a PNG, for `replay --plot`."""

from typing import Any

import numpy as np

from ..answers.verdict import COLLISION, UNKNOWN
from ..replay.curves import Curves
from ..wire.cdr import SECOND
from . import output

_SHADES = {UNKNOWN: "#c9c9c9", COLLISION: "#f5a9a0"}
_MARK = "#c0281a"
_CURVES = (("to obstacles", "#1f5fa8"), ("within the robot", "#d98a1f"))


def plot(path: str, title: str, summary: dict[str, Any], curves: Curves) -> None:
    """Draw the least distances, over the spans of collision and of `unknown`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.5))
    axes = figure.add_axes((0.075, 0.12, 0.91, 0.73))
    for state, shade in _SHADES.items():
        events = (event for event in summary["events"] if event["state"] == state)
        if spans := [(event["start"], event["end"] - event["start"]) for event in events]:
            full_height = axes.get_xaxis_transform()
            axes.broken_barh(spans, (0, 1), transform=full_height, color=shade, lw=1, label=state)
    for times, distances, (label, color) in zip(
        curves.times, curves.distances, _CURVES, strict=True
    ):
        ticked = ~np.isnan(distances)
        if np.isfinite(distances).any():
            shown = np.where(np.isinf(distances), np.nan, distances)[ticked]
            axes.plot(times[ticked] / SECOND, shown, color=color, lw=1.2, label=label)
    if starts := [event["start"] for event in summary["events"] if event["state"] == COLLISION]:
        on_top = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        axes.plot(starts, [1] * len(starts), "v", color=_MARK, ms=5, **on_top)  # however brief
    axes.axhline(0, color="black", lw=0.8)
    for nearest in summary["closest"][:1]:
        label = "closest: {} and {}, {:.4f} m".format(*nearest["names"], nearest["distance"])
        point = nearest["time"], nearest["distance"]
        axes.plot(*point, "o", color="black", ms=4, label=output.label(label), clip_on=False)
    axes.set(xlabel="time from the bag's start (s)", ylabel="signed distance (m)")
    axes.set_xlim(0, summary["duration"] or 1)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.01), ncol=5, frameon=False, borderpad=0)
    figure.text(0.075, 0.97, title, size=12, weight="bold", va="top")
    output.save(figure, path)
