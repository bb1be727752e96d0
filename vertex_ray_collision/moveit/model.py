"""A planning scene, and what each of MoveIt's messages does to it."""

from __future__ import annotations

import copy
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from .. import limits, values
from ..errors import VertexRayError
from ..geometry.poses import IDENTITY, inverse
from ..robot.robot import Robot
from ..robot.srdf import Semantics
from ..values import Floats
from . import messages, shapes
from .matrix import Matrix
from .messages import Operation, frame_of, has_joints, has_shapes, operation_of, pose_of
from .objects import OCTOMAP, SceneObject
from .posture import Posture, UnknownFrameError, planning_frame

# What a fault concerns. Each lasts until a message replaces or removes that.
WORLD, ATTACHED, MATRIX = "object", "attached object", "matrix"
MOVED, DETACHED = "the move of", "the release of"
LOST, LOST_OBJECTS = "planning scene", "world objects"
_NEEDS_DIFF = "MoveIt ignores it unless robot_state.is_diff is set; set that"


class Model:
    """Does with a message what MoveIt does. Where that would drop or guess, it notes a fault.

    Attributes:
        is_copy: Whether the messages are move_group's reports of its scene, and no commands.
        planning_frame: As the last fixed frame in a message had it, if there was one.
        matrix: None until a message sets or changes it.
        faults: The reasons, by what they concern and its id.
        lacked_frame: Whether a fault in the last message was for a frame that TF may yet give.
    """

    def __init__(self, is_copy: bool = False) -> None:
        self.is_copy = is_copy
        self.world: dict[str, SceneObject] = {}
        self.attached: dict[str, SceneObject] = {}
        self.fixed_frames: dict[str, Floats] = {}
        self.planning_frame = ""
        self.matrix: Matrix | None = None
        self.paddings: dict[str, float] = {}
        self.scales: dict[str, float] = {}
        self.faults: dict[tuple[str, str], str] = {}
        self.lacked_frame = False

    def copy(self) -> Model:
        """Return an independent model in the same state."""
        other = copy.copy(self)
        vars(other).update((k, v.copy()) for k, v in vars(self).items() if isinstance(v, dict))
        other.lacked_frame = False
        return other

    def with_fault(self, kind: str, reason: str) -> Model:
        """Return the model after a loss of the kind LOST or LOST_OBJECTS."""
        model = self.copy()
        model.faults[kind, ""] = reason
        return model

    def after(
        self, kind: str, message: Any, robot: Robot, seen: Mapping[str, Floats], is_partial: bool
    ) -> Model:
        """Return the model after a message. This one stays as it is.

        Args:
            seen: The poses that TF gives, in the planning frame.
            is_partial: Whether it is a full scene but for the octomap and the fixed frames.
        """
        is_full = kind == messages.SCENE and not message.is_diff
        # MoveIt's rules would let paddings and frames outlast the scene of an earlier move_group.
        model = Model(is_copy=True) if self.is_copy and is_full and not is_partial else self.copy()
        if kind == messages.OBJECT:
            model._apply_object(message, Posture(robot, seen))
        elif kind == messages.ATTACHMENT:
            model._apply_attached(message, Posture(robot, seen))
        else:
            kept = [OCTOMAP] if is_partial else []
            model._apply_scene(message, Posture(robot, seen, message.robot_state), kept)
        if is_full:  # the objects that it repeats keep their bodies
            for old, new in ((self.world, model.world), (self.attached, model.attached)):
                new |= {id: old[id] for id in new if id in old and old[id].is_like(new[id])}
        return model

    def matrix_for(self, robot: Robot) -> Matrix | None:
        """Return the matrix in force: a message's, or else the SRDF's, if there is one."""
        if self.matrix is None and robot.semantics != Semantics():
            return Matrix.of_srdf(robot.semantics)
        return self.matrix

    def frame(self, name: str, posture: Posture) -> Floats:
        """Return a frame's pose in the planning frame. Raises VertexRayError if it has none."""
        if name == planning_frame(posture.robot):
            return IDENTITY
        if name in posture.robot.description.links:
            return posture.link(name)
        splits = [(name[:i], name[i + 1 :]) for i, mark in enumerate(name) if mark == "/"]
        for objects in (self.attached, self.world):
            if name in objects:
                return self._placed(objects[name], posture)
            for id, subframe in splits:
                if id in objects and subframe in objects[id].subframes:
                    return self._placed(objects[id], posture) @ objects[id].subframes[subframe]
        for frames in (posture.frames, posture.seen, self.fixed_frames):
            if name in frames:
                return frames[name]
        if not name:
            raise VertexRayError("its header.frame_id is empty; name the frame that it is in")
        raise UnknownFrameError(f"its frame '{name}' is no link or object, and has no pose in TF")

    def _apply_scene(self, scene: Any, posture: Posture, kept: list[str]) -> None:
        """Take a diff, or a full scene, which replaces all world objects but those in `kept`."""
        state, is_full = scene.robot_state, not scene.is_diff
        for fixed in scene.fixed_frame_transforms:
            name, self.planning_frame = frame_of(fixed), fixed.child_frame_id.removeprefix("/")
            self.fixed_frames.pop(name, None)
            with suppress(VertexRayError):  # whatever is placed in it then gets the fault
                if self.planning_frame == planning_frame(posture.robot):
                    self.fixed_frames[name] = messages.transform_of(fixed.transform)
                    posture.frames[name] = self.fixed_frames[name]
        replaces_attached = has_joints(state) and not state.is_diff
        if replaces_attached:
            self.attached = {}
        if is_full or replaces_attached:
            self._forgive(ATTACHED, DETACHED, keep=self.attached)
        listed = state.attached_collision_objects
        for attached in _without_echoes(listed) if self.is_copy else listed:
            operation = operation_of(attached.object)
            if state.is_diff or operation == Operation.ADD:
                self._apply_attached(attached, posture)
            elif operation != Operation.REMOVE:
                self.faults[ATTACHED, attached.object.id] = _NEEDS_DIFF
            elif attached.object.id in self.attached:
                self.faults[DETACHED, attached.object.id] = _NEEDS_DIFF
        if is_full or scene.allowed_collision_matrix.entry_names:
            self.matrix = Matrix()
            with self._noting(MATRIX, "allowed_collision_matrix"):
                self.matrix = Matrix.of_message(scene.allowed_collision_matrix)
        self.paddings |= {link.link_name: link.padding for link in scene.link_padding}
        self.scales |= {link.link_name: link.scale for link in scene.link_scale}
        if is_full:
            self.world = {id: self.world[id] for id in kept if id in self.world}
            self._forgive(WORLD, MOVED, keep=kept)
            self._forgive_lost_objects()
        if is_full and (replaces_attached or not (state.is_diff or posture.robot.joint_names)):
            self._forgive(LOST, LOST_OBJECTS)
        for message in scene.world.collision_objects:
            self._apply_object(message, posture)
        if (octomap := scene.world.octomap.octomap).id or len(octomap.data):
            with self._noting(WORLD, OCTOMAP):
                self._set_octomap(scene.world.octomap, posture)

    def _apply_object(self, message: Any, posture: Posture) -> None:
        id, operation = message.id, operation_of(message)
        if operation == Operation.REMOVE:
            self._remove(id, posture.robot)
        elif id == OCTOMAP:
            self.faults[MOVED, id] = "that id is reserved; use another, and send a full scene"
        elif operation == Operation.MOVE:
            with self._noting(MOVED, id):
                self._move(message, posture)
        else:
            with self._noting(WORLD, id, clears=operation == Operation.ADD):
                self._add(message, operation, posture)

    def _apply_attached(self, message: Any, posture: Posture) -> None:
        id, operation = message.object.id, operation_of(message.object)
        if operation != Operation.REMOVE:
            inherited = None if has_shapes(message.object) else self._fault_in_world(id)
            if operation == Operation.APPEND and id in self.world:
                inherited = "APPEND drops the world object of that id; attach that with ADD first"
            with self._noting(ATTACHED, id, clears=operation == Operation.ADD):
                self._attach(message, operation, posture)
                if inherited:
                    raise VertexRayError(inherited)
            return
        link = message.link_name
        link = link if id or link in posture.robot.description.links else ""
        for name, held in list(self.attached.items()):
            if id in ("", name) and link in ("", held.link):
                self._detach(name, posture)
            elif id == name:
                self.faults[DETACHED, id] = f"it is attached to '{held.link}'; name that link"
        if id or not link:
            self._forgive(ATTACHED, keep=self.attached, only=id)

    def _add(self, message: Any, operation: int, posture: Posture) -> None:
        id, old = message.id, self.world.get(message.id)
        _check_adds(operation)
        if old and operation == Operation.ADD and id not in self.attached:
            own_frames = {id, *(f"{id}/{name}" for name in old.subframes)}
            if frame_of(message) in own_frames - posture.robot.description.links.keys():
                raise VertexRayError("it replaces the object whose frame it is in; use another")
        frame, new = self.frame(frame_of(message), posture), SceneObject.of(message)
        if old and operation == Operation.APPEND:
            self._put(id, replace(old.with_shapes_of(new), subframes=new.subframes))
        else:
            self._put(id, new.moved(frame))
            self.faults.pop((MOVED, id), None)

    def _move(self, message: Any, posture: Posture) -> None:
        if (old := self.world.get(message.id)) is None:
            raise VertexRayError("there is no such object in the world; ADD it")
        pose = self.frame(frame_of(message), posture) @ pose_of(message.pose)
        given = *message.primitive_poses, *message.mesh_poses, *message.plane_poses
        if given and len(given) != len(old.shapes):
            raise VertexRayError(f"give no shape poses, or all {len(old.shapes)}")
        shape_poses = tuple(map(pose_of, given)) or old.shape_poses
        self._put(message.id, replace(old, pose=pose, shape_poses=shape_poses))

    def _remove(self, id: str, robot: Robot) -> None:
        if id == OCTOMAP:
            return
        named = [id] if id else self.world
        gone = {name for name in named if name in self.world and name != OCTOMAP}
        for name in gone:
            del self.world[name]
        if gone and (matrix := self.matrix_for(robot)):
            self.matrix = self.matrix if (rest := matrix.without(gone)) is matrix else rest
        self._forgive(WORLD, MOVED, keep=[OCTOMAP], only=id)
        if not id:
            self._forgive_lost_objects()

    def _attach(self, message: Any, operation: int, posture: Posture) -> None:
        given, id = message.object, message.object.id
        _check_adds(operation)
        link = values.choice(message.link_name, "link", posture.robot.description.links)
        if id == OCTOMAP:
            raise VertexRayError("that id is reserved; use another")
        if has_shapes(given) or operation == Operation.APPEND:
            new = self.in_link(given, link, posture)
        elif id in self.world:
            new = self.world[id].moved(inverse(posture.link(link)))
        else:
            raise VertexRayError("it has no shapes, and the world has no such object; ADD it first")
        new = new.attached_to(link, message.touch_links)
        if operation == Operation.APPEND and (old := self.attached.get(id)):
            new = replace(
                new.with_shapes_of(old),
                pose=old.pose if pose_of(given.pose) is IDENTITY else new.pose,
                subframes={**old.subframes, **new.subframes},
                touch_links=old.touch_links | new.touch_links,
            )
        if not (self.is_copy and id in self.attached):  # move_group lists each again and again
            self.world.pop(id, None)
            self.faults.pop((WORLD, id), None)
            self.faults.pop((MOVED, id), None)
        self.faults.pop((DETACHED, id), None)
        self.attached[id] = new

    def in_link(self, message: Any, link: str, posture: Posture) -> SceneObject:
        """Return the object that a CollisionObject describes, posed in a link's frame."""
        new = SceneObject.of(message)
        if frame_of(message) == link:
            return new
        return new.moved(inverse(posture.link(link)) @ self.frame(frame_of(message), posture))

    def _detach(self, id: str, posture: Posture) -> None:
        held, fault = self.attached.pop(id), self.faults.pop((ATTACHED, id), None)
        self.faults.pop((DETACHED, id), None)
        with self._noting(WORLD, id, clears=False):
            if id in self.world:
                raise VertexRayError("the world had one of that id when it was detached; ADD one")
            pose = self._placed(held, posture)
            self._put(id, replace(held, pose=pose).attached_to("", ()))
            if fault:
                raise VertexRayError(fault)

    def _set_octomap(self, message: Any, posture: Posture) -> None:
        given = message.octomap
        if not len(given.data):
            self.world.pop(OCTOMAP, None)
            return
        if given.id != "OcTree":
            raise VertexRayError(f"its type is '{given.id}', which MoveIt drops; send an OcTree")
        pose = self.frame(frame_of(message), posture) @ pose_of(message.origin)
        self._put(OCTOMAP, SceneObject(pose, (shapes.octomap(given),), (IDENTITY,)))

    def _put(self, id: str, new: SceneObject) -> None:
        if id not in self.world and len(self.world) >= limits.BODIES:
            raise VertexRayError(f"the world holds at most {limits.BODIES:,} objects; merge some")
        self.world[id] = new

    def _placed(self, held: SceneObject, posture: Posture) -> Floats:
        return posture.link(held.link) @ held.pose if held.link else held.pose

    def _fault_in_world(self, id: str) -> str | None:
        return self.faults.get((WORLD, id)) or self.faults.get((MOVED, id))

    def _forgive(self, *kinds: str, keep: Container[str] = (), only: str = "") -> None:
        """Drop the faults of these kinds, for the id `only` or else for all, but not for `keep`."""
        keys = [(kind, only) for kind in kinds] if only else list(self.faults)
        for kind, id in keys:
            if kind in kinds and id not in keep:
                self.faults.pop((kind, id), None)

    def _forgive_lost_objects(self) -> None:
        """Call this once the world is empty. An attached object may be an outdated one of it."""
        if not self.attached:
            self._forgive(LOST_OBJECTS)

    @contextmanager
    def _noting(self, kind: str, id: str, clears: bool = True) -> Iterator[None]:
        """Note an error inside as a fault. If `clears`, success removes an earlier one."""
        try:
            yield
        except VertexRayError as error:
            self.faults[kind, id] = str(error)
            self.lacked_frame |= isinstance(error, UnknownFrameError)
        else:
            if clears:
                self.faults.pop((kind, id), None)


def _without_echoes(attached: list[Any]) -> list[Any]:
    """move_group adds a REMOVE for each changed world object's id, even if that stays attached."""
    held = {one.object.id for one in attached if operation_of(one.object) == Operation.ADD}
    return [
        a for a in attached if operation_of(a.object) != Operation.REMOVE or a.object.id not in held
    ]


def _check_adds(operation: int) -> None:
    if operation not in (Operation.ADD, Operation.APPEND):
        raise VertexRayError(f"the operation {operation} is not possible here; use ADD or APPEND")
