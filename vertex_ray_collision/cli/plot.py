"""The node's markers as a PNG, for `check --plot`."""

import numpy as np

from ..answers.verdict import Verdict
from ..display.drawing import Drawing
from ..display.style import RAYS
from ..geometry import poses
from ..settings.parameters import Settings
from ..values import Floats
from ..wire.markers import Kind
from .output import label, save

_BACKGROUND = "#303030"  # RViz's, which the markers' colours are chosen for


def plot(path: str, verdict: Verdict, settings: Settings, frames: dict[str, Floats]) -> None:
    """Draws the bodies, rays and hits."""
    from matplotlib.figure import Figure
    from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

    figure = Figure(figsize=(9, 8), facecolor=_BACKGROUND)
    axes = figure.add_axes((0, 0, 1, 0.95), projection="3d", computed_zorder=False)
    triangles, colors, titles = [np.empty((0, 3, 3))], [np.empty((0, 4))], [verdict.state]
    dots = []
    for marker in Drawing().markers(verdict, settings):
        pose = poses.from_quaternions(np.array([marker.pose]))[0]
        points = poses.apply(
            frames[marker.frame] @ pose if marker.frame_locked else pose, marker.points
        )
        if marker.kind == Kind.TRIANGLE_LIST:
            triangles.append(points.reshape(-1, 3, 3))
            colors.append(
                marker.shades[:, None] * (*marker.color[:3], 0) + (0, 0, 0, marker.color[3])
            )
        elif marker.kind == Kind.LINE_LIST:
            width = 0.4 if marker.ns == RAYS else 1.5
            lines = Line3DCollection(
                points.reshape(-1, 2, 3), colors=[marker.color], lw=width, zorder=2
            )
            axes.add_collection3d(lines)
        elif marker.kind == Kind.SPHERE_LIST:
            axes.scatter(*points.T, color=marker.color, s=10, depthshade=False, zorder=3)
        elif marker.kind == Kind.POINTS:
            dots.append(points)
            axes.scatter(*points.T, color=marker.color, s=1, depthshade=False, zorder=0)
        else:
            titles += marker.text.split("\n")
    surface = np.vstack(triangles)
    if len(surface):
        faces = Poly3DCollection(surface, facecolors=np.vstack(colors), lw=0, zorder=1)
        axes.add_collection3d(faces)

    everything = np.vstack([surface.reshape(-1, 3), *dots])
    low, high = everything.min(axis=0), everything.max(axis=0)
    margin = 0.05 * (high - low).max() + 1e-6
    low, high = low - margin, high + margin
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(low[2], high[2]))
    axes.set_box_aspect(high - low)
    axes.set_facecolor(_BACKGROUND)
    axes.tick_params(colors="0.7")
    axes.locator_params(nbins=5)
    axes.grid(False)
    for name, axis in zip("xyz", (axes.xaxis, axes.yaxis, axes.zaxis), strict=True):
        axis.set_label_text(f"{name} (m)", color="0.7")
        axis.set_pane_color((1, 1, 1, 0.04))
    figure.text(0.02, 0.98, "\n".join(map(label, titles)), color="white", size=13, va="top")
    save(figure, path)
