"""A scene whose bodies each follow a TF frame."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from ..errors import VertexRayError, suggest
from ..geometry.poses import IDENTITY
from ..robot.robot import Robot
from ..scene.body import Body, Role
from ..scene.builder import SceneBuilder
from ..scene.pair_rules import PairRule
from ..scene.snapshot import Snapshot
from ..settings.parameters import Settings
from ..values import Floats, Ints
from .cause import Cause, Doubt
from .cell import Cell


@dataclass(frozen=True, eq=False)
class FramedBody(Body):
    """A body on a TF frame. One that is a link or is carried gets its holder from that frame.

    One with a `max_speed` stays checked when its frame goes stale, and grows.

    Attributes:
        color: What the user wants it drawn in while it is clear.
        stamp: That of the message that has put it on its frame, in nanoseconds, or 0.
    """

    frame: str = ""
    frame_from_body: Floats = field(default_factory=lambda: IDENTITY)
    color: tuple[float, ...] | None = None
    stamp: int = 0


def framed(body: Body) -> FramedBody:
    """Return a body of a FramedScene's snapshot as what it is."""
    return cast(FramedBody, body)


class BodyFrame(NamedTuple):
    """A TF frame, and the kind of bodies on it. Each kind is looked up in its own way."""

    name: str
    of_robot: bool
    may_age: bool

    @staticmethod
    def of(body: FramedBody) -> "BodyFrame":
        """Return the frame that a body follows."""
        return BodyFrame(body.frame, body.role is not Role.OBSTACLE, body.max_speed is not None)


class _Batch(NamedTuple):
    """The bodies on some frames: their slots, their frames' rows, and any offsets from those."""

    frame_count: int
    slots: Ints
    rows: Ints
    offsets: Floats | None

    def place(self, builder: SceneBuilder, poses: Floats) -> None:
        """Move the bodies, given the poses of all frames."""
        own = poses.take(self.rows, axis=0)
        builder.place(self.slots, own if self.offsets is None else own @ self.offsets)


class FramedScene:
    """Holds the robot's links and the bodies that the sources put in, and poses them by frame.

    Each body is put under a subject, such as `obstacle 'crate/1'`, which names it in a cause. A
    change to one body costs the same however many others there are.

    Attributes:
        cell: The robots.
        link_frames: The TF frame of each link of the URDF, with geometry or without. The link that
            holds several robots is on the fixed frame.
        names_version: Changes whenever a body comes or goes.
    """

    def __init__(self, settings: Settings, robots: Mapping[str, Robot]) -> None:
        self.settings = settings
        self._wanted: dict[str, FramedBody] = {}  # by subject
        self._first_rules: tuple[PairRule, ...] = ()
        self._pairs_seen: object = None
        self.names_version = 0
        cell = Cell({name: it.frame_prefixes[0] for name, it in settings.each_robot.items()})
        for name, robot in robots.items():
            cell = cell.with_robot(name, robot)
        self.set_cell(cell)

    def set_cell(self, cell: Cell) -> None:
        """Start afresh around other robots or frames, and put all other bodies in again."""
        self.cell, settings, robot = cell, self.settings, cell.robot
        self.builder = SceneBuilder(robot, settings.options, self._rules())
        self.link_frames = {link: cell.frame_of(link) for link in robot.link_names} if robot else {}
        if robot and robot.parts:
            self.link_frames[robot.root] = self.fixed_frame
        self._holders = {frame: link for link, frame in self.link_frames.items()}
        self._subjects: dict[str, str] = {}  # by the name of each body that is not the URDF's
        self._refused: dict[str, str] = {}  # the reason, by subject
        self._members: dict[BodyFrame, dict[int, str]] = {}  # the bodies' names by their slots
        self._frames: list[BodyFrame] | None = None
        self._rows: dict[BodyFrame, int] = {}  # of `_poses`, which are NaN where there is none
        self._poses: Floats = np.empty((0, 4, 4))
        self._offsets: Floats = np.empty((0, 4, 4))  # frame from body, by slot
        self._robot_batch: _Batch | None = None  # until one of its bodies changes
        self.names_version += 1

        for name, body in list(self.builder.bodies.items()):
            link = FramedBody(name, body.elements, Role.LINK, name, frame=self.link_frames[name])
            self._enter(link)
        for given in settings.bodies:
            if given.shape is None and given.name in self.builder.bodies:
                link = framed(self.builder.bodies[given.name])
                self._enter(replace(link, padding=given.padding, color=given.color))
            elif given.shape is None:
                choices = suggest(given.name, self.builder.bodies)
                self._refused[given.label] = f"the robot has no such link with geometry; {choices}"
        for subject, body in self._wanted.items():
            self._admit(subject, body)

    @property
    def robot(self) -> Robot | None:
        """The robot of the URDF, if there is one."""
        return self.builder.robot

    @property
    def fixed_frame(self) -> str:
        """The frame that all poses are in."""
        default = next(iter(self.cell.bases.values()), "world")
        return self.settings.fixed_frame.removeprefix("/") or default

    @property
    def frames(self) -> list[BodyFrame]:
        """The frames to look up, the robot's first. It is the same list until they change."""
        if self._frames is None:
            self._frames = sorted(self._members, key=lambda frame: not frame.of_robot)
            before = [self._rows.get(frame, -1) for frame in self._frames]
            self._poses = np.vstack([self._poses, np.full((1, 4, 4), np.nan)])[before]
            self._rows = {frame: row for row, frame in enumerate(self._frames)}
        return self._frames

    def configure(self, settings: Settings) -> None:
        """Take the options and pair rules of new settings."""
        self.settings = settings
        rules = self._rules()
        if (settings.options, rules) != (self.builder.options, self.builder.rules):
            self.builder.configure(settings.options, rules)

    def set_first_rules(self, rules: Sequence[PairRule]) -> None:
        """Set the pair rules that those of the settings overrule."""
        self._first_rules = tuple(rules)
        self.configure(self.settings)

    def pad_link(self, name: str, padding: float) -> None:
        """Give a link's body a further padding against obstacles, until the next `set_cell`."""
        link = framed(self.builder.bodies[name])
        if link.obstacle_padding != padding:
            self._enter(replace(link, obstacle_padding=padding))

    def put(self, subject: str, body: FramedBody) -> None:
        """Add or replace a body. One that does not fit is left out, and is a cause."""
        self._wanted[subject] = body
        self._admit(subject, body)

    def remove(self, subject: str) -> None:
        """Remove the body of a subject, if it has one."""
        body = self._wanted.pop(subject, None)
        self._refused.pop(subject, None)
        if body and self._withdraw(subject, body.name):
            for other in [other for other in self._refused if other in self._wanted][:1]:
                self._admit(other, self._wanted[other])  # it may have waited for the room

    def causes(self) -> list[Cause]:
        """Return a cause for each body that was left out, or that a rule cannot do without."""
        causes = [
            Cause(Doubt.REFUSED, subject, reason) for subject, reason in self._refused.items()
        ]
        causes += self.cell.causes
        for name in self.settings.padded_names:
            if name not in self.builder.bodies:
                choices = suggest(name, [body.name for body in self.builder.bodies.robot_bodies])
                causes.append(
                    Cause(Doubt.MISSING, "pair_padding", f"there is no body '{name}'; {choices}")
                )
        return causes

    def has_pairs(self) -> bool:
        """Return whether any pair is checked. They are counted only when that may have changed."""
        state = self.names_version, self.builder.options, self.builder.rules
        if state != self._pairs_seen and self.builder.snapshot().pair_count:
            self._pairs_seen = state
        return state == self._pairs_seen

    def body_of(self, subject: str) -> FramedBody | None:
        """Return the body that a subject has in the scene, if it has one."""
        body = self._wanted.get(subject)
        return body if body and subject not in self._refused else None

    def names_on(self, frame: BodyFrame) -> Iterator[str]:
        """Yield the names of the bodies on one of `frames`."""
        return iter(self._members[frame].values())

    def row_of(self, name: str) -> int:
        """Return the place of a body's frame in `frames`."""
        return self._rows[BodyFrame.of(framed(self.builder.bodies[name]))]

    def place(self, poses: Floats, missing: Collection[int] = ()) -> Snapshot:
        """Move the bodies whose frames have moved, and return the scene.

        Args:
            poses: The pose of each of `frames` in the fixed frame, (n, 4, 4).
            missing: The rows that hold no pose. The bodies on those frames take part in no pair.
        """
        self._poses = self._move(self.builder, poses, missing)
        return self.builder.snapshot()

    def copy_at(self, poses: Floats, missing: Collection[int] = ()) -> Snapshot:
        """Return the scene as `place` would, but leave this one where it is."""
        builder = self.builder.snapshot().edit()
        self._move(builder, poses, missing)
        return builder.snapshot()

    def _move(self, builder: SceneBuilder, poses: Floats, missing: Collection[int]) -> Floats:
        """Place a builder that stands as `_poses` say, and return the poses that it then has."""
        frames, first = self.frames, 0
        if missing:
            poses = poses.copy()
            poses[list(missing)] = np.nan
            lost = [row for row in missing if not np.isnan(self._poses[row, 3, 3])]
            builder.unplace([slot for row in lost for slot in self._members[frames[row]]])
        else:  # it is quicker to place all of the robot than to find the links that have moved
            if self._robot_batch is None:
                self._robot_batch = self._batch([i for i, f in enumerate(frames) if f.of_robot])
            first = self._robot_batch.frame_count
            if poses[:first].tobytes() != self._poses[:first].tobytes():
                self._robot_batch.place(builder, poses)
        new, old = poses[first:], self._poses[first:]
        if new.tobytes() != old.tobytes():
            moved = (new != old).any(axis=(1, 2)) & (new[:, 3, 3] == 1)
            self._batch((first + moved.nonzero()[0]).tolist()).place(builder, poses)
        return poses

    def _batch(self, rows: list[int]) -> _Batch:
        frames = self.frames
        groups = [self._members[frames[row]] for row in rows]
        slots = np.fromiter(chain.from_iterable(groups), np.int64)
        of_bodies = np.repeat(np.array(rows, np.intp), [len(group) for group in groups])
        offsets = self._offsets[slots]
        on_origins = offsets.tobytes() == IDENTITY.tobytes() * len(slots)
        return _Batch(len(rows), slots, of_bodies, None if on_origins else offsets)

    def _rules(self) -> tuple[PairRule, ...]:
        touch = (rule for it in self.settings.sensors for rule in it.options.touch_rules(it.name))
        return (*self._first_rules, *touch, *self.settings.rules)

    def _admit(self, subject: str, body: FramedBody) -> None:
        try:
            self._enter(self._with_holder(subject, body))
        except VertexRayError as error:
            self._refused[subject] = str(error)
            self._withdraw(subject, body.name)
        else:
            self._subjects[body.name] = subject
            self._refused.pop(subject, None)

    def _with_holder(self, subject: str, body: FramedBody) -> FramedBody:
        """A link given by parameters replaces the geometry of the URDF's link of that name."""
        if body.role is Role.LINK:
            body = replace(body, frame=body.frame or self.cell.frame_of(body.name))
            self._holders.setdefault(body.frame, f"frame {body.frame}")
        elif body.name in self.link_frames or self._subjects.get(body.name, subject) != subject:
            raise VertexRayError("a link or another obstacle has the same name; rename it")
        if body.role is Role.OBSTACLE:
            return body
        if body.frame not in self._holders:
            choices = suggest(body.frame, self._holders)
            raise VertexRayError(f"it is carried, so '{body.frame}' must be a link; {choices}")
        holder = self._holders[body.frame]
        return replace(body, holder=holder, holder_from_body=body.frame_from_body)

    def _enter(self, body: FramedBody) -> None:
        """Put a body into the builder, at its frame's present pose, and list it on that frame."""
        frame, old = BodyFrame.of(body), self.builder.bodies.get(body.name)
        row = self._rows.get(frame)
        placed = row is not None and self._poses[row, 3, 3] == 1
        self.builder.put(body, self._poses[row] @ body.frame_from_body if placed else None)
        if old is None:
            self.names_version += 1
        slot = self.builder.slot(body.name)
        if isinstance(old, FramedBody) and BodyFrame.of(old) != frame:
            self._unlist(BodyFrame.of(old), slot)
        if frame not in self._members:
            self._members[frame], self._frames = {}, None
        self._members[frame][slot] = body.name
        if slot >= len(self._offsets):
            self._offsets = np.vstack([self._offsets, np.empty((slot + 1, 4, 4))])
        self._offsets[slot] = body.frame_from_body
        if frame.of_robot:
            self._robot_batch = None

    def _withdraw(self, subject: str, name: str) -> bool:
        """Take a subject's body out of the builder, and return whether it was there."""
        if self._subjects.get(name) != subject:
            return False
        del self._subjects[name]
        self._unlist(BodyFrame.of(framed(self.builder.bodies[name])), self.builder.slot(name))
        self.builder.remove(name)
        self.names_version += 1
        return True

    def _unlist(self, frame: BodyFrame, slot: int) -> None:
        del self._members[frame][slot]
        if frame.of_robot:
            self._robot_batch = None
        if not self._members[frame]:
            del self._members[frame]
            self._frames = None
