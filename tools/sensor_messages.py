"""Serialised sensor messages for tests and benchmarks, without ROS."""

from typing import Any

import numpy as np

from vertex_ray_collision.wire.cdr import Writer


def _with_header(frame: str, stamp: int) -> Writer:
    writer = Writer()
    writer.time(stamp)
    writer.strings(frame)
    return writer


def cloud_message(points: Any, frame: str, stamp: int) -> bytes:
    """Return a PointCloud2 of points, (n, 3)."""
    rows = np.ascontiguousarray(points, "<f4").reshape(-1, 3)
    writer = _with_header(frame, stamp)
    writer.numbers("I", 1, len(rows), 3)
    for index, name in enumerate("xyz"):
        writer.strings(name)
        writer.numbers("I", 4 * index)
        writer.numbers("B", 7)
        writer.numbers("I", 1)
    writer.numbers("B", False)
    writer.numbers("I", 12, rows.nbytes)
    writer.sequence("B", rows.view(np.uint8).ravel())
    writer.numbers("B", False)
    return writer.finish()


def depth_message(depths: np.ndarray, frame: str, stamp: int) -> bytes:
    """Return a 16UC1 Image of depths in metres, (height, width)."""
    millimetres = np.nan_to_num(depths * 1000).round().astype("<u2")
    writer = _with_header(frame, stamp)
    writer.numbers("I", *depths.shape)
    writer.strings("16UC1")
    writer.numbers("B", False)
    writer.numbers("I", 2 * depths.shape[1])
    writer.sequence("B", millimetres.view(np.uint8).ravel())
    return writer.finish()


def camera_info_message(width: int, height: int, focal: float, frame: str) -> bytes:
    """Return the CameraInfo of a centred pinhole camera."""
    k = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    writer = _with_header(frame, 0)
    writer.numbers("I", height, width)
    writer.strings("plumb_bob")
    writer.sequence("d", np.zeros(5))
    writer.numbers("d", *k.flat, *np.eye(3).flat, *np.c_[k, np.zeros(3)].flat)
    writer.numbers("I", *[0] * 6)
    writer.numbers("B", False)
    return writer.finish()


def scan_message(ranges: Any, frame: str, stamp: int) -> bytes:
    """Return a LaserScan over a full turn, starting along x."""
    step = 2 * np.pi / len(ranges)
    writer = _with_header(frame, stamp)
    writer.numbers("f", 0, 2 * np.pi - step, step, 0, 0.1, 0.05, 30)
    writer.sequence("f", np.asarray(ranges))
    writer.numbers("I", 0)
    return writer.finish()
