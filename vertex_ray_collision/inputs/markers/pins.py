"""Keeps a marker where it was seen, when it was given in a frame that moves with the robot."""

from dataclasses import replace
from typing import NamedTuple

from ...tf.lookup import Lookup
from ...tf.world_frames import up_to_world
from ...values import Floats
from ...world.changes import Change, Put
from ...world.framed_scene import FramedBody
from ..source import Context


class _Sighting(NamedTuple):
    """A body as it was given, its stamp, and the steady time when it came.

    `jumps` counts the clock's jumps until then, and is None if the stamp lay in the future.
    """

    body: FramedBody
    stamp: int
    arrival: int
    jumps: int | None


class Pins:
    """Moves stamped bodies from the robot's moving frames into the world frame above them.

    A stamp is often a little newer than TF. The body is then pinned by the newest transforms, and
    again once TF has reached the stamp.

    Attributes:
        errors: Why a body could not be pinned, by its subject. It then stays as it was last put.
    """

    def __init__(self, context: Context) -> None:
        self.errors: dict[str, str] = {}
        self._context = context
        self._changes: list[Change] = []
        self._following: dict[str, dict[str, _Sighting]] = {}  # by frame, then by subject
        self._frames: dict[str, str] = {}  # of those, by subject
        self._early: dict[str, tuple[str, _Sighting]] = {}  # with the world frame, by subject
        self._pinned: dict[str, tuple[str, int, str, Floats]] = {}  # frame, stamp, anchor and pose
        self._tree: object = None  # what `_anchors` was worked out for
        self._anchors: dict[str, str] = {}  # the world frame above each moving frame of the robot
        self._lookups: dict[tuple[str, str], Lookup] = {}

    def put(self, subject: str, body: FramedBody, stamp: int) -> None:
        """Put a body into the scene. With a stamp of 0 it follows its frame."""
        pinned = self._pinned.get(subject)
        self._forget(subject)
        time = self._context.time
        in_future = stamp > time.now + time.timeout
        sighting = _Sighting(body, stamp, time.steady, None if in_future else time.jumps)
        self._update_anchors()
        if pinned and pinned[:2] == (body.frame, stamp):  # TF may no longer reach back that far
            self._pin_at(subject, sighting, *pinned[2:])
            return
        if stamp and (anchor := self._anchor_of(body.frame)):
            self._pin(subject, anchor, sighting, first=True)
            return
        self._follow(subject, sighting)

    def remove(self, subject: str) -> None:
        """Take a body out of the scene."""
        self._forget(subject)
        self._changes.append(Put(subject, None))

    def update(self) -> list[Change]:
        """Pin the bodies that TF can now place, and return all changes since the last call."""
        if self._following:
            self._update_anchors()
        for subject, (anchor, sighting) in list(self._early.items()):
            self._pin(subject, anchor, sighting, first=False)
        changes, self._changes = self._changes, []
        return changes

    def _forget(self, subject: str) -> None:
        self.errors.pop(subject, None)
        self._early.pop(subject, None)
        self._pinned.pop(subject, None)
        if (frame := self._frames.pop(subject, None)) is not None:
            del self._following[frame][subject]
            if not self._following[frame]:
                del self._following[frame]

    def _follow(self, subject: str, sighting: _Sighting) -> None:
        """Let a body follow its frame, until that turns out to move with the robot."""
        frame = sighting.body.frame
        self._changes.append(Put(subject, sighting.body))
        if sighting.stamp:
            self._following.setdefault(frame, {})[subject] = sighting
            self._frames[subject] = frame

    def _pin_at(
        self, subject: str, sighting: _Sighting, anchor: str, anchor_from_frame: Floats
    ) -> None:
        body = sighting.body
        self._forget(subject)
        self._pinned[subject] = body.frame, sighting.stamp, anchor, anchor_from_frame
        self._follow(subject, sighting._replace(body=_moved(body, anchor, anchor_from_frame)))

    def _update_anchors(self) -> None:
        scene, buffer = self._context.scene, self._context.buffer
        if self._tree == (buffer.version, scene.builder):
            return
        self._tree, self._anchors, self._lookups = (buffer.version, scene.builder), {}, {}
        of_bodies = (frame.name for frame in scene.frames if frame.of_robot)
        for link_frame in {*scene.link_frames.values(), *of_bodies}:
            *chain, anchor = up_to_world(buffer, link_frame)
            while chain and buffer.frames[chain[-1]].static:
                chain.pop()
            self._anchors.update(dict.fromkeys(chain, anchor))
        for frame, sightings in list(self._following.items()):
            if anchor := self._anchor_of(frame):
                for subject, sighting in list(sightings.items()):
                    self._forget(subject)
                    self._pin(subject, anchor, sighting, first=True)

    def _anchor_of(self, frame: str) -> str:
        """Return the world frame above a frame that moves with the robot, or else nothing."""
        above = up_to_world(self._context.buffer, frame)
        return next((self._anchors[name] for name in above if name in self._anchors), "")

    def _pin(self, subject: str, anchor: str, sighting: _Sighting, first: bool) -> None:
        """Pin a body at its stamp or, until TF has reached that, by the newest transforms."""
        context = self._context
        body, stamp, arrival, jumps = sighting
        if (anchor, body.frame) not in self._lookups:
            self._lookups[anchor, body.frame] = Lookup(context.buffer, anchor, [body.frame])
        lookup = self._lookups[anchor, body.frame]
        located = lookup.at(stamp)
        same_clock = jumps == context.time.jumps  # or else TF's pose at that stamp is another one
        if same_clock and not located.failures:
            self._pin_at(subject, sighting, anchor, located.poses[0])
            return
        located = lookup.locate(context.time.now, context.time.timeout)
        in_time = same_clock and context.time.steady - arrival <= context.time.timeout
        if located.stamp is None or not in_time or stamp < located.stamp - context.time.timeout:
            self.errors[subject] = (
                f"TF cannot place frame '{body.frame}' at the marker's stamp; send it again with a "
                "recent stamp, or set frame_locked"
            )
        self._early[subject] = anchor, sighting
        if first:
            placed = body if located.failures else _moved(body, anchor, located.poses[0])
            self._changes.append(Put(subject, placed))


def _moved(body: FramedBody, anchor: str, anchor_from_frame: Floats) -> FramedBody:
    return replace(body, frame=anchor, frame_from_body=anchor_from_frame @ body.frame_from_body)
