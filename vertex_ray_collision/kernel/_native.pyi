"""The C++ kernel. Arrays go in C-contiguous and come back as bytes, of float64 unless noted."""

from collections.abc import Sequence
from typing import Any, TypeAlias, overload

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
# method (inward, outward, complete), centre at the origin, stride, tolerance, both ways
_RayOptions: TypeAlias = tuple[int, bool, int, float, bool]
# per rule that a body's name matches, in order: its index, and the sides as bits
_Matches: TypeAlias = list[tuple[int, int]]
# first body, second body, segment, fraction
_Impact: TypeAlias = tuple[int, int, int, float]

class Shape:
    @property
    def solid(self) -> bool: ...
    @property
    def nbytes(self) -> int: ...
    def rays(self, options: _RayOptions, /) -> bytes:
        """Start and end of each vertex ray, n x 2 x 3."""

def make_shape(
    vertices: _Array, faces: _Array, solid: bool | None, /
) -> tuple[Shape, bytes, bytes]:
    """The shape, its distinct vertices and its faces (int32)."""

def make_cloud(points: _Array, radius: float, /) -> tuple[Shape, bytes]:
    """The shape and its finite points."""

def cloud_points(cloud: Shape, /) -> bytes:
    """The centres, up to rounding."""

def cloud_size(cloud: Shape, /) -> tuple[int, bytes]:
    """The number of balls, and the lowest and the highest corner around them."""

class Chain:
    def __init__(
        self, joints: Sequence[tuple[int, int, _Array, int, float, float]], variables: int, /
    ) -> None:
        """Per joint: parent, type (fixed, revolute, prismatic), rest, variable, factor, offset."""
    def poses(self, q: _Array, /) -> bytes: ...

class WorldBuilder:
    """Bodies live in numbered slots. `serial` orders them, and is kept by a replacement."""

    @overload
    def __init__(self, start: World, /) -> None: ...
    @overload
    def __init__(self, chain: Chain, options: _RayOptions, /) -> None: ...
    def set_options(self, rays: _RayOptions, padding: float, self_padding: float, /) -> None: ...
    def set_rules(
        self, rules: Sequence[tuple[int, float]], matches: dict[int, _Matches], /
    ) -> None:
        """Per rule: effect (ignore, include, pad) and padding. The matches are by slot."""
    def set_robot_rulings(self, table: _Array, /) -> None:
        """What holds for the robot's own pairs before any rule, as a square of uint8."""
    def set_base(self, pose: _Array, /) -> None: ...
    def put(
        self,
        slot: int,
        serial: int,
        is_obstacle: bool,
        part: int,
        elements: Sequence[tuple[Shape, _Array]],
        mount: tuple[int, _Array] | None,
        padding: float,
        obstacle_padding: float,
        growth: float,
        matches: _Matches,
        pose: _Array | None,
        /,
    ) -> None:
        """An element comes with body from mesh; a mount is a chain frame and frame from body."""
    def remove(self, slot: int, /) -> None: ...
    def place(self, slots: _Array, poses: _Array, /) -> bool:
        """Whether anything changed. Slots are int64."""
    def unplace(self, slots: _Array, /) -> bool: ...
    def pose(self, slot: int, /) -> bytes | None: ...
    def build(self) -> World: ...

class World:
    """Bodies are named by slot. Where `q` is None, they are at the poses that they were given."""

    @staticmethod
    def of_pair(
        a: Shape, pose_a: _Array, b: Shape, pose_b: _Array, options: _RayOptions, /
    ) -> World: ...
    def pose(self, slot: int, /) -> bytes | None: ...
    def unplaced(self) -> list[int]: ...
    def pairs(self, ruling: int, /) -> bytes:
        """Rows of two slots (uint32), in order."""
    def pair_count(self) -> int: ...
    def partners(self, slots: _Array, /) -> bytes:
        """One bool per slot: whether it is checked against any of these."""
    def focused(self, moved: _Array, across: _Array, /) -> World:
        """A world whose queries see only some pairs. Both are arrays of slots."""
    def displaced(self, before: World, /) -> tuple[bytes, bytes, bytes]:
        """For each element that has moved or is new: a slot and an index, a pose and a radius."""
    def encounters(
        self,
        path: _Array,
        times: _Array,
        is_guarded: _Array,
        heading: _Array,
        keys: _Array,
        drifts: _Array,
        padding: float,
        rest_speed: float,
        watch: float,
        timeout: float,
        /,
    ) -> tuple[list[tuple[int, int]], bytes]:
        """The pairs, and rows of time, rest, away and normal (3)."""
    def unseparated(
        self,
        first: _Array,
        first_count: int,
        second: _Array,
        second_count: int,
        extra_padding: float,
        floors: Sequence[tuple[int, int, float]],
        doubt: _Array,
        error: float,
        /,
    ) -> list[tuple[int, int]]: ...
    def travels(self, place: _Array, path: _Array, count: int, /) -> dict[int, float]:
        """By slot, how far a body gets from where `place` has it, on the lines between rows."""
    def is_colliding(self, q: _Array, /) -> bool: ...
    def check_batch(self, qs: _Array, count: int, threads: int, /) -> bytes:
        """One bool per configuration."""
    def contacts(self, q: _Array | None, /) -> list[tuple[int, int]]: ...
    def nearest(
        self, q: _Array | None, limit: float, count: int, /
    ) -> list[tuple[int, int, float, bytes]]: ...
    def hits(self, q: _Array | None, a: int, b: int, /) -> bytes:
        """Rows of origin (3), point (3), distance, face, element, from_a, kind."""
    def first_impact(
        self,
        path: _Array,
        count: int,
        margin: float,
        timeout: float,
        escape: bool,
        degree: int,
        extra_padding: float,
        floors: Sequence[tuple[int, int, float]],
        travel: Sequence[tuple[int, float]],
        /,
    ) -> _Impact | None:
        """The rows are control points of Bezier curves of that degree, which share their ends."""
    def closing_speeds(self, path: _Array, count: int, degree: int, /) -> bytes:
        """Per curve, a bound on how fast any pair's distance changes, per unit of fraction."""
    def check_motions(
        self, ends: _Array, count: int, margin: float, escape: bool, threads: int, /
    ) -> bytes:
        """One bool per motion. `ends` is (count, 2, joints)."""
    def distances(
        self,
        q: _Array | None,
        limit: float,
        count: int,
        self_pairs: bool,
        obstacle_pairs: bool,
        depths: bool,
        beyond_padding: bool,
        timeout: float,
        /,
    ) -> tuple[list[tuple[int, int]], bytes, bytes]:
        """The pairs; rows of distance, points (6), normal (3), padding and 3 flags; gradients."""
    def clearances(self, qs: _Array, count: int, limit: float, threads: int, /) -> bytes: ...
    def sweep(self, before: World, margin: float, /) -> list[_Impact]: ...

class Approaches:
    def nearer(
        self, worlds: tuple[World, ...], limit: float, /
    ) -> list[tuple[int, int, int, float, float, bool]]:
        """Each time a pair is nearer than before: the world, slots, distance, padding, is_self."""
    def set_least(self, a: int, b: int, least: float, /) -> None: ...

HALF_DIAGONAL: float  # from a voxel's centre to its corners, in voxels

class SensorOptions:
    def __init__(
        self,
        voxel: float,
        self_filter: float,
        memory: float,
        min_points: int,
        min_range: float,
        max_range: float,
        most_remembered: int,
        /,
    ) -> None: ...

class TfReader:
    def read(self, message: bytes, sort: bool, /) -> tuple[bytes, list[int], bytes, float, float]:
        """The names' numbers, the stamps, the values, their magnitude and their norm's error."""
    def names_from(self, first: int, /) -> list[bytes]: ...

# centre and radius
_Reach: TypeAlias = tuple[float, float, float, float]
# as in frame.hpp
_Tolerances: TypeAlias = tuple[float, float, float, float, float, Sequence[tuple[int, float]]]

class View:
    """The nearest return in each direction from a sensor."""

class Shadow:
    @property
    def cloud(self) -> Shape: ...

class VoxelMemory:
    @property
    def view(self) -> View: ...
    @property
    def horizon(self) -> float: ...
    @property
    def cloud(self) -> Shape: ...

def take_frame(
    world: World,
    points: _Array,
    pose: _Array,
    origin_known: bool,
    elapsed: float,
    sorted_slots_of_new_bodies: Sequence[int],
    tolerances: _Tolerances,
    lasting: _Reach,
    points_put_down: _Array,
    options: SensorOptions,
    before: VoxelMemory,
    /,
) -> VoxelMemory: ...
def trace_rays(world: World, points: _Array, pose: _Array, options: SensorOptions, /) -> bytes:
    """For each point, a `Meeting` with the robot and one with the solids."""

def arrivals(cloud: Shape, earlier: View, latest: View, width: float, /) -> bytes:
    """The points of the cloud that one view saw well past, and that lie in a surface."""

def cast_shadow(
    world: World,
    memory: VoxelMemory,
    views: Sequence[View],
    length: float,
    cell: float,
    reach: _Reach,
    touching_slots: Sequence[int],
    before: Shadow,
    /,
) -> Shadow: ...
def instruction_sets() -> list[str]:
    """Those that this processor runs, fastest first."""

def use_instruction_set(name: str, /) -> None: ...
