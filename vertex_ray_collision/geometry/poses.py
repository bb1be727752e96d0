"""Rigid transforms as 4x4 arrays."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import limits
from ..errors import VertexRayError
from ..values import Floats, floats

IDENTITY = np.eye(4)
IDENTITY.flags.writeable = False

_ROUNDING = 5e-5  # what a rotation typed with five decimals may be off by


def rigid(value: object, name: str = "pose") -> Floats:
    """Returns a checked copy of a pose, with any rounding taken out of its rotation."""
    pose = floats(value, name, (4, 4))
    # In plain floats: NumPy would take ten times as long on so few numbers.
    (a, b, c, x), (d, e, f, y), (g, h, i, z), last = pose.tolist()
    if math.hypot(x, y, z) > limits.COORDINATE:
        raise VertexRayError(f"{name} is over {limits.COORDINATE:g} m from the origin; use metres")
    if math.dist(last, (0, 0, 0, 1)) > 1e-9:
        raise VertexRayError(f"{name} must end in the row 0 0 0 1; is it transposed?")
    error = math.hypot(  # two orthonormal rows, and their cross product as the third
        *(math.hypot(a, b, c) - 1, math.hypot(d, e, f) - 1, a * d + b * e + c * f),
        *(b * f - c * e - g, c * d - a * f - h, a * e - b * d - i),
    )
    if not error <= _ROUNDING:
        raise VertexRayError(
            f"{name} is not rigid: its 3x3 part scales, shears or mirrors; scale the mesh instead"
        )
    if error > 1e-14:
        left, _, right = np.linalg.svd(pose[:3, :3])
        pose[:3, :3] = left @ right
    return pose


def from_rpy(xyz: ArrayLike, rpy: Sequence[float] | Floats = (0.0, 0.0, 0.0)) -> Floats:
    """Returns the pose of a URDF origin in metres and radians: R = Rz(yaw) Ry(pitch) Rx(roll)."""
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(angle), math.sin(angle)) for angle in rpy)
    pose = np.eye(4)
    pose[:3, :3] = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    pose[:3, 3] = xyz
    return pose


def _quaternion_products() -> Floats:
    """Maps the 16 products of a quaternion's x, y, z, w to its pose times its squared norm."""
    table = np.zeros((4, 4, 4, 4))
    table[:, :, 3, 3] = np.eye(4)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        table[3, 3, i, i] = table[i, i, i, i] = 1
        table[j, j, i, i] = table[k, k, i, i] = -1
        table[i, j, i, j] = table[i, j, j, i] = table[k, 3, j, i] = 2
        table[k, 3, i, j] = -2
    return table.reshape(16, 16)


_QUATERNION_PRODUCTS = _quaternion_products()


def from_quaternions(rows: Floats) -> Floats:
    """Returns poses (n, 4, 4) from rows of x, y, z and a non-zero quaternion x, y, z, w."""
    q = rows[:, 3:]
    scaled = (q[:, :, None] * q[:, None, :]).reshape(-1, 16).dot(_QUATERNION_PRODUCTS)
    poses: Floats = scaled / scaled[:, 15:]
    poses[:, 3:12:4] = rows[:, :3]
    return poses.reshape(-1, 4, 4)


def to_quaternion(pose: Floats) -> Floats:
    """Returns the pose's rotation as a unit quaternion x, y, z, w."""
    r = pose[:3, :3]
    trace = np.trace(r)
    products = np.empty((4, 4))  # 4 q q^T, of which the largest row is the most precise
    products[:3, :3] = r + r.T + (1 - trace) * np.eye(3)
    products[3] = products[:, 3] = (
        r[2, 1] - r[1, 2],
        r[0, 2] - r[2, 0],
        r[1, 0] - r[0, 1],
        1 + trace,
    )
    row: Floats = products[np.argmax(np.diag(products))]
    return row / np.linalg.norm(row)


def twist_between(start: Floats, end: Floats) -> Floats:
    """Returns the shift of the origin and the rotation vector from one pose to another."""
    *axis, cosine = to_quaternion(end[:3, :3] @ start[:3, :3].T).tolist()
    sine = math.hypot(*axis)
    scale = math.copysign(2 * math.atan2(sine, abs(cosine)) / sine, cosine) if sine else 0.0
    return np.concatenate([end[:3, 3] - start[:3, 3], np.multiply(axis, scale)])


def turn(vector: Floats) -> Floats:
    """Returns the pose that a rotation vector stands for."""
    half = math.hypot(*vector.tolist()) / 2
    quaternion = [*vector * np.sinc(half / math.pi) / 2, math.cos(half)]
    return np.asarray(from_quaternions(np.array([[0, 0, 0, *quaternion]]))[0])


def inverse(poses: Floats) -> Floats:
    """Returns the inverse of one rigid pose, or of each in a stack."""
    result = poses.copy()
    result[..., :3, :3] = np.swapaxes(poses[..., :3, :3], -1, -2)
    result[..., :3, 3:] = -result[..., :3, :3] @ poses[..., :3, 3:]
    return result


def apply(pose: Floats, points: Floats) -> Floats:
    """Returns points (..., 3) moved by a (4, 4) transform."""
    moved: Floats = points @ pose[:3, :3].T + pose[:3, 3]
    return moved
