"""The C++ kernel. Arrays go in C-contiguous and come back as bytes, of float64 unless noted."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, overload

from numpy import float64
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
    def poses_and_jacobians(
        self, base: _Array, q: _Array, ends: Sequence[int], /
    ) -> tuple[bytes, bytes, bytes]:
        """Poses; Jacobians about the world's origin, the base's last; the ends' about their own."""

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
    ) -> list[tuple[int, int]]:
        """The pairs that no planes show apart, wherever two arms are on a path each."""
    def travels(self, place: _Array, path: _Array, count: int, /) -> dict[int, float]:
        """By slot, how far each body that the path moves gets from where `place` has it."""
    def is_colliding(self, q: _Array, /) -> bool: ...
    def check_batch(self, qs: _Array, count: int, threads: int, /) -> bytes:
        """One bool per configuration."""
    def contacts(self, q: _Array | None, /) -> list[tuple[int, int]]: ...
    def nearest(
        self, q: _Array | None, limit: float, count: int, /
    ) -> list[tuple[int, int, float, bytes]]: ...
    def hits(self, q: _Array | None, a: int, b: int, /) -> bytes:
        """Records of origin, point, distance, face, element, from_a and kind; see `Hit`."""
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
        pair_names: PairNames,
        /,
    ) -> tuple[list[tuple[str, str]], bytearray, bytearray]:
        """The pairs; rows of distance, points (6), normal (3), padding and 3 flags; gradients."""
    def clearances(self, qs: _Array, count: int, limit: float, threads: int, /) -> bytes: ...
    def sweep(self, before: World, margin: float, /) -> list[_Impact]: ...

class PairNames:
    """Keeps the names of the pairs that queries have given."""

    def __init__(self, name_of_slot: Callable[[int], str], /) -> None: ...

class Approaches:
    """Follows each pair's least distance through a series of worlds, on one thread at a time."""

    def nearer(
        self, worlds: tuple[World, ...], limit: float, /
    ) -> list[tuple[int, int, int, float, float, bool]]:
        """Each time a pair is nearer than before: the world, slots, distance, padding, is_self."""
    def set_least(self, a: int, b: int, least: float, /) -> None: ...

HALF_DIAGONAL: float  # from a voxel's centre to its corners, in voxels
SHADOW_CELL: int  # voxels along the edge of a shadow's cell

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

def compose_tf(rows: _Array, products: _Array, wanted: _Array, /) -> bytearray:
    """The poses of the `wanted` products, each given as a TfProduct in tf_math.hpp."""

def kinked_rows(samples: list[_Array], least: float, /) -> set[int]:
    """The rows in which some step between samples differs from the next by more than `least`."""

def largest_turn(start: _Array, end: _Array, skipped: list[int], /) -> float:
    """The radians by which any pose turns at most, but for those in the rows that are skipped."""

# centre and radius
_Ball: TypeAlias = tuple[float, float, float, float]
# as in frame.hpp
_Tolerances: TypeAlias = tuple[float, float, float, float, float, Sequence[tuple[int, float]]]

class View:
    """The nearest return in each direction from a sensor."""

class Shadow:
    """The unseen space behind a sensor's voxels. Only one from `cast_shadow` has a cloud."""

    @property
    def cloud(self) -> Shape: ...

class VoxelMemory:
    """What a sensor has seen so far. Only one from `take_frame` has a cloud."""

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
    lasting: _Ball,
    points_put_down: _Array,
    options: SensorOptions,
    before: VoxelMemory,
    /,
) -> VoxelMemory: ...
def trace_rays(world: World, points: _Array, pose: _Array, options: SensorOptions, /) -> bytes:
    """For each point, a `Meeting` with the robot and one with the solids."""

def seen_past(cloud: Shape, view: View, /) -> bytes:
    """The points of the cloud that a view sees well past."""

def arrivals(cloud: Shape, earlier: View, latest: View, width: float, /) -> bytes:
    """The points of the cloud that one view saw well past, and that lie in a surface."""

def cast_shadow(
    world: World,
    memory: VoxelMemory,
    views: Sequence[View],
    length: float,
    reach: _Ball,
    touching_slots: Sequence[int],
    before: Shadow,
    /,
) -> Shadow: ...

# The guard's arithmetic. Here arrays may have any strides, and come back as new arrays. Unless
# noted, they are (joints,).
_Floats: TypeAlias = NDArray[float64]
_Pair: TypeAlias = tuple[str, str]
_Distances: TypeAlias = Any  # as the scene gives them
# a velocity, and the pairs that hold it
_Steered: TypeAlias = tuple[_Floats, list[_Pair]]

NOISE: float  # radians within which an encoder flickers

class JointLimits:
    def __init__(self, rows: _Array, /) -> None:
        """Lower, upper, velocity, acceleration, scale, is_finger and turns_fully."""
    def braking_time(self, velocity: _Floats, /) -> float:
        """The seconds to rest when all joints brake in proportion."""
    def accelerated(self, velocity: _Floats, wanted: _Floats, dt: float, /) -> _Floats:
        """The velocity after `dt` of changing straight towards the wanted one."""
    def braked(self, velocity: _Floats, dt: float, /) -> _Floats: ...
    def towards(self, way: _Floats, dt: float, /) -> _Floats:
        """The highest velocity along `way` from which the joints can stop at its end."""
    def room(self, q: _Floats, /) -> tuple[_Floats, _Floats]:
        """How far each joint may move down and up. One past a limit may only return."""
    def eased_in(self, targets: _Floats, /) -> _Floats:
        """The targets, with those just past a limit, and a finger's, at that limit."""

class Tracking:
    """Only `velocity` and `drifts` may be set."""

    position: _Floats  # the last command
    velocity: _Floats  # likewise
    is_moving: bool  # whether that is not 0
    drifts: bool  # whether the robot may take velocities, and so end up anywhere off the positions
    measured: _Floats  # the last reading, with any turns that the driver has wrapped away
    turns: _Floats  # those turns
    offset: _Floats  # where a joint comes to rest, less its command
    settled: _Floats  # where the robot would come to rest under the last command
    sent_to: _Floats  # the position that goals and joint limits apply to
    estimate: _Floats  # where the robot is now
    lag: _Floats  # seconds
    has_lag: bool
    doubt: _Floats  # by how much the joints have lately been off the model
    deviation: _Floats  # of the last reading, from anything that lag and offset can explain
    unfollowed: _Floats  # how far the model has gone on without a joint that may be stuck
    fastest: _Floats  # each joint's speed limit, or what it can do if that is less
    still_time: float  # the seconds for which no joint has been seen to move

    def __init__(self, limits: JointLimits, latency: float | None, /) -> None: ...
    def observe(self, reading: _Floats, /) -> None: ...
    def shows_lag(self, dt: float, /) -> bool:
        """Whether the readings are known to be more than the commands handed back."""
    def guess(self, sag: _Floats, /) -> None:
        """Follows `observe` if the readings may be commands. The robot may sag by up to `sag`."""
    def place_others(self, reading: _Floats, /) -> None:
        """Puts the joints that the guard does not move where they are."""
    def nearest_command(self) -> _Floats:
        """The command, of late or since each joint last moved, that is nearest to the reading."""
    def predict(self, velocity: _Floats, duration: float, /) -> tuple[_Floats, _Floats]:
        """Places on the way to rest, (9, joints), and their rates per velocity."""
    def predict_braking(self, velocity: _Floats, step: float, /) -> tuple[_Floats, _Floats]:
        """Times and places, if the velocity lasts for `step` seconds and then brakes."""
    def predict_along(self, times: _Floats, moves: _Floats, /) -> tuple[_Floats, _Floats]:
        """Likewise, for commands that are this far from the last one at times from 0."""
    def curves_through(self, places: _Floats, /) -> _Floats:
        """The control points of quadratic Bezier curves, each through three predicted places."""
    def _restart(self, measured: _Floats, commanded: _Floats, /) -> None: ...
    def _advance(self, velocity: _Floats, dt: float, /) -> None: ...
    def _retract(self) -> None: ...

class Situation:
    """Its attributes cannot be set."""

    horizon: float  # the seconds that steering looks ahead
    doubt: _Floats  # by how much each joint may be off the prediction, also the other arms'
    error: float  # the metres by which any point of this arm may be off it
    widest_error: float  # likewise, if the lags are off too, as far as they may be

    def __init__(
        self, tracking: Tracking, levers: _Floats, margin: float, dt: float, overrun: float, /
    ) -> None: ...
    def weigh_doubt(self, velocity: _Floats, /) -> None:
        """Works out both errors, for a step at about this velocity."""
    def duration(self, velocity: _Floats, /) -> float:
        """For how long this velocity would have to last to cover a step and its braking."""
    def stops_within_limits(self, velocity: _Floats, /) -> bool: ...
    def within_limits(self, wanted: _Floats, /) -> tuple[_Floats, _Floats, int, str]:
        """It, slowed; what the joints reach of that in this step; a joint and its limit's kind."""
    def round_trip(self, velocity: _Floats, /) -> _Floats:
        """Quadratic curves along the predicted way, on to the horizon, and back."""
    def _add_doubt(self, of_other_arm: _Floats, /) -> None: ...

class FloorPolicy:
    """How near each pair that was seen in this step may get, in metres. Each dict is a copy."""

    usual: dict[_Pair, float]
    anchored: dict[_Pair, float]  # lower, for a pair that was found too near

    def __init__(
        self, margin: float, is_movable: _Array, levers: _Floats, tight: set[_Pair], /
    ) -> None: ...
    def __contains__(self, pair: _Pair, /) -> bool: ...

class Dampers:
    """Linear bounds on the joint velocities, which limit how fast near pairs may close."""

class Lookout:
    floors: FloorPolicy
    dampers: Dampers

    def __init__(self, floors: FloorPolicy, /) -> None: ...
    def forget(self) -> None: ...
    def begin(self, now: Situation, near: _Distances, /) -> None:
        """Begins a step. `near` is from where the robot has been sent."""
    def add(self, now: Situation, near: _Distances, /) -> _Floats:
        """Keeps the floors of pairs that are new in this step, and returns each row's level."""
    def allows(self, velocity: _Floats, /) -> bool: ...
    def remember(self, limiting: list[_Pair], /) -> None: ...
    def narrow_floors(self) -> dict[_Pair, float]:
        """The floors of those pairs that only must not touch."""
    def directions(self, pairs: list[_Pair], /) -> _Floats:
        """The way from each pair's first body to its second, where it was last seen."""
    def _damp_lags(self, now: Situation, wanted: _Floats, /) -> None: ...
    def _damp_sinking(self, now: Situation, wanted: _Floats, /) -> None: ...
    def _damp_at(
        self, now: Situation, near: _Distances, end: _Floats, wanted: _Floats, /
    ) -> None: ...
    def _damp_ahead(
        self, now: Situation, near: _Distances, end: _Floats, wanted: _Floats, /
    ) -> None: ...
    def _damp_failure(
        self, now: Situation, near: _Distances, rates: _Floats, velocity: _Floats, /
    ) -> None: ...

class Scope:
    """The velocities that one quadratic programme may choose from."""

class Steering:
    def __init__(self, limits: JointLimits, /) -> None: ...
    def _begin(self, now: Situation, wanted: _Floats, metric: _Floats, /) -> None: ...
    def _sliding(self, wanted: _Floats, standing_joints_help: bool, /) -> Scope: ...
    def _reachable(self, last: _Floats, dt: float, /) -> Scope: ...
    def _works_around(self, velocity: _Floats, wanted: _Floats, /) -> bool: ...
    def _nearest(self, target: _Floats, dampers: Dampers, scope: Scope, /) -> _Steered: ...
    def _slow(self, parts: _Floats, dampers: Dampers, /) -> _Steered: ...

def unit_ball(metric: _Floats, /) -> _Floats:
    """The matrix that maps the unit ball to that of a positive definite metric."""

def project(
    target: _Floats, ball: _Floats, rows: _Floats, bounds: _Floats, /
) -> tuple[_Floats, _Floats] | None:
    """The nearest x with `rows @ x >= bounds`, and weights that are positive where rows hold it."""

def instruction_sets() -> list[str]:
    """Those that this processor runs, fastest first."""

def use_instruction_set(name: str, /) -> None: ...
