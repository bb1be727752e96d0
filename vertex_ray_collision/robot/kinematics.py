"""Joint values to link poses, and back."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .. import limits, values
from ..errors import VertexRayError, listed, suggest
from ..geometry import poses
from ..kernel import _native
from ..values import Floats
from .description import Description, Joint, Mimic

JointValues: TypeAlias = ArrayLike | Mapping[str, float]

_REVOLUTE, _PRISMATIC = 1, 2  # as the kernel numbers them
_MIMIC_AGREEMENT = 0.01  # how far a measured mimic joint may be from where its source puts it
_LOCKED = 1e-7  # radians from a pitch of 90°, within which yaw is only rounding
_X, _Y, _Z = np.eye(3)
_FLOAT = np.dtype(np.float64)


class Freedom(NamedTuple):
    """One degree of freedom: a whole joint, or one of a planar or floating joint's."""

    name: str
    type: int
    axis: Floats


class Drive(NamedTuple):
    """What moves one frame of the chain about or along its z axis."""

    parent: int
    turns: bool
    variable: int
    multiplier: float


class Mount(NamedTuple):
    """Where a link sits: on which moving frame (-1 is the root's), and how."""

    frame: int
    frame_from_link: Floats


def _frame_along(axis: Floats) -> Floats:
    """A rotation whose z axis is `axis`; the identity for z itself."""
    x = np.cross(_Y if abs(axis[1]) < 0.9 else _Z, axis)
    x /= np.linalg.norm(x)
    pose = np.eye(4)
    pose[:3, :3] = np.column_stack([x, np.cross(axis, x), axis])
    return pose


def _freedoms(joint: Joint) -> list[Freedom]:
    if joint.type == "floating":
        slides, turns = {"x": _X, "y": _Y, "z": _Z}, {"yaw": _Z, "pitch": _Y, "roll": _X}
    elif joint.type == "planar":
        x, y = _frame_along(joint.axis)[:3, :2].T
        slides, turns = {"x": x, "y": y}, {"theta": joint.axis}
    else:
        kind = _PRISMATIC if joint.type == "prismatic" else _REVOLUTE
        return [] if joint.type == "fixed" else [Freedom(joint.name, kind, joint.axis)]
    return [
        Freedom(f"{joint.name}/{suffix}", kind, axis)
        for kind, axes in ((_PRISMATIC, slides), (_REVOLUTE, turns))
        for suffix, axis in axes.items()
    ]


class Kinematics:
    """The robot's joints as the kernel's chain of frames, with fixed joints folded away."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._joints = description.joints
        self._freedoms = {joint.name: _freedoms(joint) for joint in self._joints}
        own = [(j, f) for j in self._joints if not j.mimic for f in self._freedoms[j.name]]
        self.names = [freedom.name for _, freedom in own]
        self._shape = (len(self.names),)
        self.index = {name: i for i, name in enumerate(self.names)}
        if len(self.index) < len(self.names):
            raise VertexRayError("a joint is named like a floating joint's variable; rename it")
        spans = [joint.limits or (-math.inf, math.inf) for joint, _ in own]
        self.limits: Floats = np.array(spans).reshape(-1, 2)
        self.turns = np.array([freedom.type == _REVOLUTE for _, freedom in own], dtype=bool)
        self.mimics = self._resolve_mimics()
        self.is_continuous = self.turns & np.isinf(self.limits).all(axis=1)
        self.velocity_limits = self._velocity_limits()

        self.mounts = {description.root: Mount(-1, poses.IDENTITY)}
        rows: list[tuple[int, int, Floats, int, float, float]] = []
        for joint in self._joints:
            frame, offset = self.mounts[joint.parent]
            offset = offset @ joint.parent_from_joint
            for name, kind, axis in self._freedoms[joint.name]:
                source, multiplier, shift = self.source_of(name)
                along = _frame_along(axis)
                rows.append((frame, kind, offset @ along, self.index[source], multiplier, shift))
                frame, offset = len(rows) - 1, poses.inverse(along)
            self.mounts[joint.child] = Mount(frame, offset)
        self.chain = _native.Chain(rows, len(self.names))
        self.drives = [Drive(row[0], row[1] == _REVOLUTE, row[3], row[4]) for row in rows]
        self._frames = np.array([mount.frame for mount in self.mounts.values()])
        self._offsets = np.array([mount.frame_from_link for mount in self.mounts.values()])

    def __reduce__(self) -> tuple[Any, ...]:
        return Kinematics, (self._description,)

    def source_of(self, joint: str) -> Mimic:
        """Returns how a joint follows the one that it mimics, or else itself."""
        return self.mimics.get(joint, Mimic(joint, 1.0, 0.0))

    def _resolve_mimics(self) -> dict[str, Mimic]:
        """Expresses each mimic joint in terms of a joint that moves by itself."""
        direct = {joint.name: joint.mimic for joint in self._joints if joint.mimic}
        resolved: dict[str, Mimic] = {}
        for start in direct:
            unresolved: dict[str, Mimic] = {}
            name = start
            while name in direct and name not in resolved:
                if name in unresolved:
                    raise VertexRayError(
                        f"joint '{name}' ends up mimicking itself; remove a <mimic>"
                    )
                unresolved[name] = direct[name]
                name = direct[name].source
            for name, mimic in reversed(unresolved.items()):
                resolved[name] = self._compose(name, mimic, resolved.get(mimic.source))
        return resolved

    def _compose(self, name: str, mimic: Mimic, inner: Mimic | None) -> Mimic:
        """Substitutes `inner`, which resolves the source of `mimic` if that is a mimic too."""
        if inner is not None:
            offset = mimic.offset + mimic.multiplier * inner.offset
            mimic = Mimic(inner.source, mimic.multiplier * inner.multiplier, offset)
        if not max(abs(mimic.multiplier), abs(mimic.offset)) <= limits.COORDINATE:
            raise VertexRayError(f"joint '{name}' mimics by a huge factor; check the multipliers")
        if mimic.source in self.index:
            return mimic
        if not self.names:
            raise VertexRayError(f"joint '{name}' mimics a fixed joint; make it fixed too")
        return Mimic(self.names[0], 0.0, mimic.offset)  # a fixed source: it stays at its offset

    def _velocity_limits(self) -> Floats:
        """Returns the top speed that each variable's own joint, and all its mimics, allow."""
        fastest = np.full(len(self.names), math.inf)
        for joint in self._joints:
            source, multiplier, _ = self.source_of(joint.name)
            if source in self.index and multiplier:
                variable = self.index[source]
                fastest[variable] = min(fastest[variable], joint.velocity / abs(multiplier))
        return fastest

    def limits_with_mimics(self) -> Floats:
        """Returns `limits`, narrowed so that each mimic joint keeps to its own as well.

        A mimic's limits that would leave no room at all are taken for a slip in the URDF.
        """
        narrowed = self.limits.copy()
        for joint in self._joints:
            mimic = self.mimics.get(joint.name)
            if mimic and mimic.multiplier and joint.limits:
                low, high = sorted((end - mimic.offset) / mimic.multiplier for end in joint.limits)
                span = narrowed[self.index[mimic.source]]
                if min(high, span[1]) - max(low, span[0]) > 1e-6:
                    span[:] = max(low, span[0]), min(high, span[1])
        return narrowed

    def variables_of(self, joints: Iterable[str]) -> list[str]:
        """Returns the variables of these joints. Fixed and mimic joints have none."""
        freedoms = (freedom for joint in joints for freedom in self._freedoms[joint])
        return [freedom.name for freedom in freedoms if freedom.name in self.index]

    def vector(self, q: JointValues, others: Floats | None = None) -> Floats:
        """Returns `q` ordered like `names`. What a mapping omits comes from `others`, or is 0."""
        if type(q) is np.ndarray and q.dtype is _FLOAT and q.shape == self._shape:
            vector = q.copy()
        elif (
            isinstance(q, list | tuple) and len(q) == len(self.names) and {*map(type, q)} == {float}
        ):
            vector = np.array(q)
        elif isinstance(q, Mapping):
            row = values.floats([list(q.values())], "the joint values", (1, len(q)))
            vector = self.table(list(q), row, others)[0]
        else:
            vector = values.floats(q, f"q ({listed(self.names, 3)})", self._shape)
        if not math.hypot(*vector.tolist()) <= limits.COORDINATE:
            raise VertexRayError("a joint value is NaN, infinite or huge; give radians and metres")
        return vector

    def table(self, names: list[str], rows: Floats, others: Floats | None = None) -> Floats:
        """Reorders rows of values for the joints `names` into the order of `self.names`."""
        result = np.tile(np.zeros(len(self.names)) if others is None else others, (len(rows), 1))
        for name, column in zip(names, rows.T, strict=True):
            if name in self.index:
                result[:, self.index[name]] = column
            elif name not in self.mimics:
                raise VertexRayError(f"unknown joint '{name}'; {suggest(name, self.names)}")
        for name, column in zip(names, rows.T, strict=True):
            if mimic := self.mimics.get(name):
                implied = result[:, self.index[mimic.source]] * mimic.multiplier + mimic.offset
                if not (np.abs(implied - column) <= _MIMIC_AGREEMENT).all():
                    raise VertexRayError(
                        f"joint '{name}' mimics '{mimic.source}' and cannot differ; leave it out"
                    )
        return result

    def link_poses(self, q: Floats) -> Floats:
        """Returns root from link, (links, 4, 4), in the order of `mounts`."""
        frames = np.frombuffer(self.chain.poses(q)).reshape(-1, 4, 4)
        return np.asarray(np.vstack([frames, poses.IDENTITY[None]])[self._frames] @ self._offsets)

    def joints_moving(self, links: Iterable[str]) -> list[str]:
        """Returns the joints that move any of these links."""
        variables, visited = set(), {-1}
        for link in links:
            frame = self.mounts[link].frame
            while frame not in visited:
                visited.add(frame)
                frame, _, variable, _ = self.drives[frame]
                variables.add(variable)
        return [self.names[variable] for variable in sorted(variables)]

    @cached_property
    def _angle_axes(self) -> dict[str, tuple[Floats, Floats, Floats]]:
        """For each variable a frame along its axis, and where the angles 0 and 90° point."""
        axes = {}
        for joint in self._joints:
            for name, _, axis in self._freedoms[joint.name]:
                along = _frame_along(axis)[:3, :3]
                # Of a floating joint's turns, yaw and pitch are read off where x has gone.
                x = _X if joint.type == "floating" and axis is not _X else along[:, 0]
                axes[name] = along, x, np.cross(axis, x)
        return axes

    def joint_values(self, link_poses: Mapping[str, Floats]) -> dict[str, float]:
        """Returns the values of those joints whose two links have poses, in any one frame."""
        result = {}
        for joint in self._joints:
            if joint.mimic or joint.parent not in link_poses or joint.child not in link_poses:
                continue
            rest = link_poses[joint.parent] @ joint.parent_from_joint
            motion = poses.inverse(rest) @ link_poses[joint.child]
            rotation, freedoms = motion[:3, :3], self._freedoms[joint.name]
            for name, kind, axis in freedoms:
                if kind == _PRISMATIC:
                    result[name] = float(axis @ motion[:3, 3])
                    continue
                along, x, y = self._angle_axes[name]
                turned = rotation @ x
                sine, cosine = y @ turned, x @ turned
                is_locked = math.hypot(sine, cosine) < _LOCKED  # roll then takes the whole turn
                angle = 0.0 if is_locked else math.atan2(sine, cosine)
                if name != freedoms[-1].name:
                    undo = poses.from_rpy((0, 0, 0), (0, 0, -angle))[:3, :3]
                    rotation = along @ undo @ along.T @ rotation
                middle = sum(joint.limits) / 2 if joint.limits else 0.0
                turns = round((middle - angle) / math.tau) if abs(middle) < 1e3 else 0
                result[name] = angle + math.tau * turns
        return result
