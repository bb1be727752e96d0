"""Builds PointCloud2 messages with sensor_msgs_py where it imports, as on every rosdep install,
and gives the same result without it: PyPI does not have it."""

from array import array
from functools import cache
from typing import Any

from numpy.typing import NDArray


def float_cloud(header: Any, points: NDArray[Any]) -> Any:
    """Return a PointCloud2 of rows whose fields are all float32."""
    if create_cloud := _create_cloud():
        return create_cloud(header, _fields(points.dtype.names), points)
    return plain_cloud(header, points)


def plain_cloud(header: Any, points: NDArray[Any]) -> Any:
    """`float_cloud` without sensor_msgs_py."""
    from sensor_msgs.msg import PointCloud2

    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=_fields(points.dtype.names),
        point_step=points.itemsize,
        row_step=points.nbytes,
        data=array("B", points.tobytes()),
    )


@cache
def _create_cloud() -> Any:
    """An import that fails searches the whole path each time."""
    try:
        from sensor_msgs_py.point_cloud2 import create_cloud
    except ImportError:
        return None
    return create_cloud


@cache
def _fields(names: tuple[str, ...] | None) -> list[Any]:
    from sensor_msgs.msg import PointField

    return [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate(names or ())
    ]
