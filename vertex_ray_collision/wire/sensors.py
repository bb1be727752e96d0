"""Reads sensor_msgs/PointCloud2, Image, CameraInfo and LaserScan as points in the sensor's frame.

Every function raises VertexRayError if the message is damaged or cannot be used.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..errors import VertexRayError, listed
from ..geometry.cloud import Points
from .cdr import Reader
from .lenses import Intrinsics, check_lens, ray_slopes

_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"), 1))
_DEPTH_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_SATURATED = 65535  # in a 16-bit image


class Header(NamedTuple):
    """A stamp in nanoseconds, a TF frame, and where the rest of the message starts."""

    stamp: int
    frame: str
    end: int


def header_of(data: bytes) -> Header:
    """Return the header that any of these messages starts with."""
    return _open(data)[1]


def cloud_points(data: bytes) -> Points:
    """Return a PointCloud2's points: (height, width, 3) if it is organised, else (n, 3)."""
    reader, _ = _open(data)
    height, width = reader.numbers("I", 2)
    fields = {}
    for _field in range(reader.length()):
        name, offset, kind = reader.string(), reader.length(), reader.numbers("B", 1)[0]
        reader.length()  # count
        fields[name] = offset, kind
    order = ">" if reader.numbers("B", 1)[0] else "<"
    point_step, row_step = reader.numbers("I", 2)
    payload = reader.sequence("B")
    reader.skip("B", 1)  # is_dense
    row_step = _row_step(payload, height, width, point_step, row_step)
    if height * width == 0:
        return np.empty((0, 3))

    columns = []
    for axis in "xyz":
        if axis not in fields:
            raise VertexRayError(f"the cloud has no field {axis}, only {listed(fields) or 'none'}")
        offset, kind = fields[axis]
        if kind not in _FIELD_TYPES:
            raise VertexRayError(f"the field {axis} has the unknown datatype {kind}")
        dtype = np.dtype(order + _FIELD_TYPES[kind])
        if offset + dtype.itemsize > point_step:
            raise VertexRayError(f"the field {axis} does not fit in point_step {point_step}")
        columns.append(np.ndarray((height, width), dtype, payload, offset, (row_step, point_step)))
    points = np.empty((height, width, 3), np.result_type(np.float32, *columns))
    for index, column in enumerate(columns):
        points[..., index] = column
    return points if min(height, width) > 1 else points.reshape(-1, 3)


def intrinsics_of(data: bytes, rectified: bool = True) -> Intrinsics:
    """Return a CameraInfo's rectified or raw camera, with its binning and region of interest."""
    reader, header = _open(data)
    height, width = reader.numbers("I", 2)
    model, distortion = reader.string(), reader.sequence("d")
    k, _, p = (reader.numbers("d", count) for count in (9, 9, 12))
    bin_x, bin_y = (max(factor, 1) for factor in reader.numbers("I", 2))
    left, top, roi_height, roi_width = reader.numbers("I", 4)
    reader.skip("B", 1)  # do_rectify
    is_distorted = not rectified and distortion.any()
    uses_k = is_distorted or not p[0]
    fx, cx, fy, cy = (k[0], k[2], k[4], k[5]) if uses_k else (p[0], p[2], p[5], p[6])
    if not (fx > 1e-3 and fy > 1e-3 and abs(cx) + abs(cy) + fx + fy < 1e9):
        raise VertexRayError("it has no valid focal length and centre; calibrate the camera")
    camera = Intrinsics(
        header.frame,
        (roi_width or width) // bin_x,
        (roi_height or height) // bin_y,
        (fx / bin_x, fy / bin_y),
        ((cx - left) / bin_x, (cy - top) / bin_y),
        model,
        tuple(distortion.tolist()) if is_distorted else (),
    )
    check_lens(camera)
    return camera


def depth_points(
    data: bytes, camera: Intrinsics, infinity: float = np.inf, scale: float | None = None
) -> Points:
    """Return a depth Image's points in the optical frame, (height, width, 3), by REP 118.

    `infinity` is the depth to give the pixels that have seen nothing within range. `scale` is the
    metres in a unit of the image, if they are not those of its encoding.
    """
    reader, header = _open(data)
    height, width = reader.numbers("I", 2)
    encoding = reader.string()
    order = ">" if reader.numbers("B", 1)[0] else "<"
    row_step, payload = reader.length(), reader.sequence("B")
    if encoding not in _DEPTH_ENCODINGS:
        raise VertexRayError(f"the image's encoding is '{encoding}'; send 16UC1 or 32FC1")
    if (width, height) != (camera.width, camera.height):
        raise VertexRayError(
            f"the image is {width} x {height}, but its CameraInfo is for {camera.width} x "
            f"{camera.height}; set camera_info to the depth camera's own"
        )
    if camera.frame not in ("", header.frame):
        raise VertexRayError(
            f"the image is in frame '{header.frame}', but its CameraInfo is for '{camera.frame}'; "
            "set camera_info to the depth camera's own"
        )
    code, metres = _DEPTH_ENCODINGS[encoding]
    dtype = np.dtype(order + code)
    row_step = _row_step(payload, height, width, dtype.itemsize, row_step)
    raw: NDArray[Any] = np.ndarray((height, width), dtype, payload, 0, (row_step, dtype.itemsize))
    points = np.empty((height, width, 3), np.float32)
    across, down = ray_slopes(camera)
    with np.errstate(all="ignore"):  # what is not finite is no return
        depths = raw.astype(np.float32) * np.float32(scale or metres)
        if code == "u2":
            depths[raw == _SATURATED] = 0
        else:
            depths[depths == np.inf] = infinity
            depths[(depths < 0) & (depths > -np.inf)] = 0  # minus infinity is too close
        points[..., 0] = depths * across
        points[..., 1] = depths * down
        points[..., 2] = depths
    return points


def scan_points(data: bytes, infinity: float = np.inf) -> Points:
    """Return a LaserScan's points, (n, 3), with NaN for the rays without a return.

    `infinity` is the range to give the rays that have seen nothing within range.
    """
    reader, _ = _open(data)
    first, _last, step, _time_step, _duration, nearest, farthest = reader.numbers("f", 7)
    ranges = reader.sequence("f").astype(np.float64)
    reader.skip("f", reader.length())  # intensities
    limits.check_points(len(ranges))
    if not abs(first) + abs(step) < 1e3 or (step == 0 and len(ranges) > 1):
        raise VertexRayError("the scan's angle_min or angle_increment is not valid")
    if not 0 <= nearest < farthest:
        raise VertexRayError("the scan's range_max must be above its range_min")
    too_close, too_far = ranges == -np.inf, ranges == np.inf  # by REP 117
    if nearest == 0 and too_close.any():
        raise VertexRayError("the scan has rays that are too close, but no range_min; set that")
    ranges[(ranges < nearest) | (ranges > farthest) | too_far] = np.nan
    if infinity < np.inf:
        ranges[too_far] = infinity
    if not np.isnan(ranges).all():  # a scanner that is covered has no valid return
        ranges[too_close] = nearest
    angles = first + step * np.arange(len(ranges))
    return np.column_stack([ranges * np.cos(angles), ranges * np.sin(angles), ranges * 0])


def _open(data: bytes) -> tuple[Reader, Header]:
    reader = Reader(data)
    stamp, frame = reader.header()
    return reader, Header(stamp, frame.removeprefix("/"), reader.offset)


def _row_step(payload: NDArray[Any], height: int, width: int, step: int, row_step: int) -> int:
    """Return the bytes in a row. Many publishers do not set `row_step`, unless rows are padded."""
    limits.check_points(height * width)
    if len(payload) == height * width * step:
        return width * step
    if row_step < width * step or len(payload) != height * row_step:
        raise VertexRayError(
            f"its {len(payload)} bytes of data do not make {height} rows of {row_step} bytes, each "
            f"with {width} items of {step} bytes"
        )
    return row_step
