"""Depth from OpenCV's semi-global matcher, whose errors nobody here has modelled."""

import math

import cv2
import numpy as np

from vertex_ray_collision.geometry.poses import from_rpy

from .camera import pinhole_rays

BASELINE = 0.05  # metres, as on a RealSense D435


class StereoMatcher:
    """Two pinhole cameras side by side. The left one sees no nearer than `min_range`."""

    def __init__(self, width: int, height: int, degrees_across: float, min_range: float) -> None:
        self.width, self.height, self.min_range = width, height, min_range
        self.focal = width / 2 / math.tan(math.radians(degrees_across) / 2)
        self.rays = pinhole_rays(width, height, self.focal)
        # The penalties and filters are those of OpenCV's own sample.
        self._matcher = cv2.StereoSGBM.create(
            numDisparities=16 * math.ceil(self.focal * BASELINE / min_range / 16),
            blockSize=5,
            P1=8 * 25,
            P2=32 * 25,
            disp12MaxDiff=1,
            uniquenessRatio=10,
            speckleWindowSize=100,
            speckleRange=2,
        )
        cv2.setNumThreads(1)

    def depths(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Metres, in whole millimetres, from two grey images. 0 is no return."""
        disparities = self._matcher.compute(left, right) / np.float32(16)
        depths = (self.focal * BASELINE / np.maximum(disparities, 1e-3)).round(3)
        return np.where((disparities > 0.5) & (depths >= self.min_range), depths, 0).astype("f4")


def miscalibration(random: np.random.Generator) -> np.ndarray:
    """A transform of 5 mm and 0.5 degrees, each in a random direction."""
    shift, turn = (way / np.linalg.norm(way) for way in random.normal(size=(2, 3)))
    return from_rpy(0.005 * shift, math.radians(0.5) * turn)
