"""Reads the types of moveit_msgs that describe a planning scene, on any distribution.

A pose is a row of x, y, z and a quaternion x, y, z, w. Large arrays are views of the message.
"""

import enum
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from ..values import Bools, Floats, Ints
from .cdr import Reader

Item = TypeVar("Item")
Pose: TypeAlias = tuple[float, ...]


class Operation(enum.IntEnum):
    """CollisionObject.operation"""

    ADD = 0
    REMOVE = 1
    APPEND = 2
    MOVE = 3


class Solid(NamedTuple):
    """A shape_msgs/SolidPrimitive. `polygon` holds the x and y of a prism's corners."""

    type: int
    dimensions: tuple[float, ...]
    polygon: tuple[tuple[float, ...], ...]


class Triangles(NamedTuple):
    """A shape_msgs/Mesh."""

    faces: Ints
    vertices: Floats


class Plane(NamedTuple):
    """A shape_msgs/Plane."""

    coefficients: tuple[float, ...]


class CollisionObject(NamedTuple):
    """A CollisionObject. `shapes` and `shape_poses` each list primitives, meshes and planes."""

    frame: str
    pose: Pose
    id: str
    shapes: tuple[Sequence[Solid | Triangles | Plane], ...]
    shape_poses: tuple[list[Pose], ...]
    subframe_names: list[str]
    subframe_poses: list[Pose]
    operation: int


class AttachedObject(NamedTuple):
    """An AttachedCollisionObject."""

    link: str
    object: CollisionObject
    touch_links: list[str]


class RobotState(NamedTuple):
    """A RobotState. The joints with several degrees of freedom each have a transform."""

    joint_names: list[str]
    positions: list[float]
    multi_dof_frame: str
    multi_dof_names: list[str]
    multi_dof_transforms: list[Pose]
    attached: list[AttachedObject]
    is_diff: bool

    @property
    def has_joints(self) -> bool:
        """Whether it has any joint. MoveIt keeps the attached objects if it does not."""
        return any(
            [self.joint_names, self.positions, self.multi_dof_names, self.multi_dof_transforms]
        )


class FixedFrame(NamedTuple):
    """The pose of the frame `name` in `planning_frame`."""

    name: str
    planning_frame: str
    pose: Pose


class Matrix(NamedTuple):
    """An AllowedCollisionMatrix."""

    names: list[str]
    rows: list[Bools]
    default_names: list[str]
    defaults: Bools


class Octomap(NamedTuple):
    """An octomap_msgs/OctomapWithPose."""

    frame: str
    origin: Pose
    binary: bool
    id: str
    resolution: float
    data: bytes


class PlanningScene(NamedTuple):
    """A PlanningScene, without its names and colours."""

    state: RobotState
    fixed_frames: list[FixedFrame]
    matrix: Matrix
    paddings: dict[str, float]
    scales: dict[str, float]
    objects: list[CollisionObject]
    octomap: Octomap
    is_diff: bool


class ValidityRequest(NamedTuple):
    """A request of GetStateValidity, up to its constraints."""

    state: RobotState
    group: str


class LongListError(Exception):
    """A message is too long for a LimitedReader."""


class LimitedReader(Reader):
    """Raises LongListError at a list of over `most` objects or shapes, which take long to read."""

    def __init__(self, data: bytes, most: int) -> None:
        super().__init__(data)
        self.most = most


def collision_object(reader: Reader) -> CollisionObject:
    """Read a CollisionObject."""
    frame, pose, id = _frame(reader), _pose(reader), reader.string()
    reader.string()  # its key in a database of objects
    reader.string()  # the database
    solids, solid_poses = _each(reader, _solid), _each(reader, _pose)
    meshes, mesh_poses = _each(reader, _triangles), _each(reader, _pose)
    planes, plane_poses = _each(reader, _plane), _each(reader, _pose)
    return CollisionObject(
        frame,
        pose,
        id,
        (solids, meshes, planes),
        (solid_poses, mesh_poses, plane_poses),
        subframe_names=_each(reader, Reader.string),
        subframe_poses=_each(reader, _pose),
        operation=reader.numbers("B", 1)[0],
    )


def attached_object(reader: Reader) -> AttachedObject:
    """Read an AttachedCollisionObject."""
    found = AttachedObject(reader.string(), collision_object(reader), _each(reader, Reader.string))
    _frame(reader)  # the posture for detaching starts here
    _each(reader, Reader.string)
    for _ in range(reader.length()):
        _skip_sequences(reader, 1, 1, 1, 1)
        reader.time()
    reader.skip("d", 1)  # the weight
    return found


def planning_scene(reader: Reader) -> PlanningScene:
    """Read a PlanningScene, or the response of GetPlanningScene, which has the same bytes."""
    reader.string()  # the scene's name
    state = _robot_state(reader)
    reader.string()  # the robot's name
    fixed_frames = _each(reader, _fixed_frame)
    matrix = Matrix(
        _each(reader, Reader.string),
        _each(reader, _flags),
        _each(reader, Reader.string),
        _flags(reader),
    )
    paddings = dict(_each(reader, _named_number))
    scales = dict(_each(reader, _named_number))
    for _ in range(reader.length()):  # the colours
        reader.string()
        reader.skip("f", 4)
    objects, octomap = _each(reader, collision_object), _octomap(reader)
    return PlanningScene(
        state, fixed_frames, matrix, paddings, scales, objects, octomap, _flag(reader)
    )


def validity_request(reader: Reader) -> ValidityRequest:
    """Read a request of GetStateValidity."""
    return ValidityRequest(_robot_state(reader), reader.string())


def _robot_state(reader: Reader) -> RobotState:
    _frame(reader)
    names, positions = _each(reader, Reader.string), reader.sequence("d").tolist()
    _skip_sequences(reader, 1, 1)  # velocities and efforts
    frame, multi_dof_names = _frame(reader), _each(reader, Reader.string)
    transforms = _each(reader, _pose)
    _skip_sequences(reader, 6, 6)  # twists and wrenches
    attached = _each(reader, attached_object)
    return RobotState(names, positions, frame, multi_dof_names, transforms, attached, _flag(reader))


def _octomap(reader: Reader) -> Octomap:
    frame, origin = _frame(reader), _pose(reader)
    _frame(reader)  # MoveIt does not use the inner header
    binary, id = _flag(reader), reader.string()
    (resolution,) = reader.numbers("d", 1)
    return Octomap(frame, origin, binary, id, resolution, reader.sequence("B").tobytes())


def _solid(reader: Reader) -> Solid:
    (kind,) = reader.numbers("B", 1)
    dimensions = reader.numbers("d", reader.length())
    corners = reader.numbers("f", 3 * reader.length())
    return Solid(kind, dimensions, tuple(zip(corners[::3], corners[1::3], strict=True)))


def _triangles(reader: Reader) -> Triangles:
    return Triangles(reader.sequence("I", 3).reshape(-1, 3), reader.sequence("d", 3).reshape(-1, 3))


def _plane(reader: Reader) -> Plane:
    return Plane(reader.numbers("d", 4))


def _fixed_frame(reader: Reader) -> FixedFrame:
    return FixedFrame(_frame(reader), reader.string().removeprefix("/"), _pose(reader))


def _named_number(reader: Reader) -> tuple[str, float]:
    return reader.string(), reader.numbers("d", 1)[0]


def _frame(reader: Reader) -> str:
    """Read a header, and return its frame without a leading slash."""
    reader.time()
    return reader.string().removeprefix("/")


def _pose(reader: Reader) -> Pose:
    return reader.numbers("d", 7)


def _flag(reader: Reader) -> bool:
    return bool(reader.numbers("B", 1)[0])


def _flags(reader: Reader) -> Bools:
    return reader.sequence("B").astype(np.bool_)


def _each(reader: Reader, read: Callable[[Reader], Item]) -> list[Item]:
    count = reader.length()
    is_quick = read in (Reader.string, _flags, _named_number, _fixed_frame)
    if isinstance(reader, LimitedReader) and count > reader.most * (10 if is_quick else 1):
        raise LongListError
    return [read(reader) for _ in range(count)]


def _skip_sequences(reader: Reader, *widths: int) -> None:
    for width in widths:
        reader.skip("d", width * reader.length())
