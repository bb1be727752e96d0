"""Writes the README's animations."""

from pathlib import Path

import numpy as np
from PIL import Image

FRAME_RATE = 10


def save_gif(views: list[Image.Image], path: Path) -> None:
    """Write the views at half their size, which smooths their edges.

    With one palette for all of them, only what moves takes room.
    """
    frames = [view.reduce(2) for view in views]
    palette = Image.fromarray(np.vstack(frames)).quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=1000 // FRAME_RATE, loop=0)
