"""tf_transformations and sensor_msgs_py where they import, as on every rosdep install, and the
same results from NumPy where they do not: PyPI has neither."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..geometry import poses
from ..values import Floats

HIT_POINT = np.dtype(
    [(name, "<f4") for name in ("x", "y", "z", "distance", "body_a", "body_b")]
)  # one type throughout, as Humble's read_points_numpy requires


def pose_from_rpy(xyz: Floats, rpy: Floats) -> Floats:
    """R = Rz(yaw) Ry(pitch) Rx(roll), as in URDF."""
    try:
        from tf_transformations import euler_matrix
    except (ImportError, AttributeError):  # an old transforms3d fails to import on a new NumPy
        return poses.from_rpy(xyz, rpy)
    pose = np.array(euler_matrix(*rpy, axes="sxyz"), dtype=np.float64)
    pose[:3, 3] = xyz
    return pose


def hit_cloud(header: Any, points: NDArray[Any]) -> Any:
    """A PointCloud2 of HIT_POINT rows."""
    try:
        from sensor_msgs_py.point_cloud2 import create_cloud
    except ImportError:
        return plain_cloud(header, points)
    return create_cloud(header, _fields(), points)


def plain_cloud(header: Any, points: NDArray[Any]) -> Any:
    """`hit_cloud` without sensor_msgs_py."""
    from sensor_msgs.msg import PointCloud2

    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=_fields(),
        point_step=HIT_POINT.itemsize,
        row_step=points.nbytes,
        data=array("B", points.tobytes()),
    )


def _fields() -> list[Any]:
    from sensor_msgs.msg import PointField

    return [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate(HIT_POINT.names or ())
    ]
