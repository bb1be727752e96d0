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
from .frame_poses import FramePoses, UnknownFrameError, planning_frame
from .matrix import Matrix
from .messages import Operation, frame_of, has_joints, has_shapes, operation_of, pose_of
from .objects import OCTOMAP, SceneObject

# The kinds of thing that a fault concerns. It lasts until a message replaces or removes that thing.
WORLD, ATTACHED, MATRIX = "object", "attached object", "matrix"
MOVED, DETACHED = "the move of", "the release of"
LOST, LOST_OBJECTS = "planning scene", "world objects"
_NEEDS_DIFF = "MoveIt ignores it unless robot_state.is_diff is set; set that"


class Model:
    """A planning scene that takes messages as MoveIt does. What MoveIt would drop is a fault.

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
        self, kind: str, message: Any, robot: Robot, from_tf: Mapping[str, Floats], is_partial: bool
    ) -> Model:
        """Return the model after a message. This one stays as it is.

        Args:
            from_tf: The poses that TF gives, in the planning frame.
            is_partial: Whether it is a full scene but for the octomap and the fixed frames.
        """
        is_full = kind == messages.SCENE and not message.is_diff
        # MoveIt's rules would let paddings and frames outlast the scene of an earlier move_group.
        model = Model(is_copy=True) if self.is_copy and is_full and not is_partial else self.copy()
        if kind == messages.OBJECT:
            model._apply_object(message, FramePoses(robot, from_tf))
        elif kind == messages.ATTACHMENT:
            model._apply_attached(message, FramePoses(robot, from_tf))
        else:
            kept = [OCTOMAP] if is_partial else []
            model._apply_scene(message, FramePoses(robot, from_tf, message.robot_state), kept)
        if is_full:  # the objects that it repeats keep their bodies
            for old, new in ((self.world, model.world), (self.attached, model.attached)):
                new |= {id: old[id] for id in new if id in old and old[id].is_like(new[id])}
        return model

    def matrix_for(self, robot: Robot) -> Matrix | None:
        """Return the matrix in force: a message's, or else the SRDF's, if there is one."""
        if self.matrix is None and robot.semantics != Semantics():
            return Matrix.of_srdf(robot.semantics)
        return self.matrix

    def frame(self, name: str, poses: FramePoses) -> Floats:
        """Return a frame's pose in the planning frame. Raises VertexRayError if it has none."""
        if name == planning_frame(poses.robot):
            return IDENTITY
        if name in poses.robot.description.links:
            return poses.link(name)
        splits = [(name[:i], name[i + 1 :]) for i, mark in enumerate(name) if mark == "/"]
        for objects in (self.attached, self.world):
            if name in objects:
                return self._placed(objects[name], poses)
            for id, subframe in splits:
                if id in objects and subframe in objects[id].subframes:
                    return self._placed(objects[id], poses) @ objects[id].subframes[subframe]
        for frames in (poses.fixed, poses.from_tf, self.fixed_frames):
            if name in frames:
                return frames[name]
        if not name:
            raise VertexRayError("its header.frame_id is empty; name the frame that it is in")
        raise UnknownFrameError(f"its frame '{name}' is no link or object, and has no pose in TF")

    def _apply_scene(self, scene: Any, poses: FramePoses, kept: list[str]) -> None:
        """Take a diff, or a full scene, which replaces all world objects but those in `kept`."""
        state, is_full = scene.robot_state, not scene.is_diff
        for fixed in scene.fixed_frame_transforms:
            name, self.planning_frame = frame_of(fixed), fixed.child_frame_id.removeprefix("/")
            self.fixed_frames.pop(name, None)
            with suppress(VertexRayError):  # whatever is placed in it then gets the fault
                if self.planning_frame == planning_frame(poses.robot):
                    self.fixed_frames[name] = messages.transform_of(fixed.transform)
                    poses.fixed[name] = self.fixed_frames[name]
        replaces_attached = has_joints(state) and not state.is_diff
        if replaces_attached:
            self.attached = {}
        if is_full or replaces_attached:
            self._clear_faults(ATTACHED, DETACHED, keep=self.attached)
        listed = state.attached_collision_objects
        for attached in _without_echoes(listed) if self.is_copy else listed:
            operation = operation_of(attached.object)
            if state.is_diff or operation == Operation.ADD:
                self._apply_attached(attached, poses)
            elif operation != Operation.REMOVE:
                self.faults[ATTACHED, attached.object.id] = _NEEDS_DIFF
            elif attached.object.id in self.attached:
                self.faults[DETACHED, attached.object.id] = _NEEDS_DIFF
        if is_full or scene.allowed_collision_matrix.entry_names:
            self.matrix = Matrix()
            with self._as_fault(MATRIX, "allowed_collision_matrix"):
                self.matrix = Matrix.of_message(scene.allowed_collision_matrix)
        self.paddings |= {link.link_name: link.padding for link in scene.link_padding}
        self.scales |= {link.link_name: link.scale for link in scene.link_scale}
        if is_full:
            self.world = {id: self.world[id] for id in kept if id in self.world}
            self._clear_faults(WORLD, MOVED, keep=kept)
            self._clear_lost_objects()
        if is_full and (replaces_attached or not (state.is_diff or poses.robot.joint_names)):
            self._clear_faults(LOST, LOST_OBJECTS)
        for message in scene.world.collision_objects:
            self._apply_object(message, poses)
        if (octomap := scene.world.octomap.octomap).id or len(octomap.data):
            with self._as_fault(WORLD, OCTOMAP):
                self._set_octomap(scene.world.octomap, poses)

    def _apply_object(self, message: Any, poses: FramePoses) -> None:
        id, operation = message.id, operation_of(message)
        if operation == Operation.REMOVE:
            self._remove(id, poses.robot)
        elif id == OCTOMAP:
            self.faults[MOVED, id] = "that id is reserved; use another, and send a full scene"
        elif operation == Operation.MOVE:
            with self._as_fault(MOVED, id):
                self._move(message, poses)
        else:
            with self._as_fault(WORLD, id, clears=operation == Operation.ADD):
                self._add(message, operation, poses)

    def _apply_attached(self, message: Any, poses: FramePoses) -> None:
        id, operation = message.object.id, operation_of(message.object)
        if operation != Operation.REMOVE:
            inherited = None if has_shapes(message.object) else self._fault_in_world(id)
            if operation == Operation.APPEND and id in self.world:
                inherited = "APPEND drops the world object of that id; attach that with ADD first"
            with self._as_fault(ATTACHED, id, clears=operation == Operation.ADD):
                self._attach(message, operation, poses)
                if inherited:
                    raise VertexRayError(inherited)
            return
        link = message.link_name
        link = link if id or link in poses.robot.description.links else ""
        for name, held in list(self.attached.items()):
            if id in ("", name) and link in ("", held.link):
                self._detach(name, poses)
            elif id == name:
                self.faults[DETACHED, id] = f"it is attached to '{held.link}'; name that link"
        if id or not link:
            self._clear_faults(ATTACHED, keep=self.attached, only=id)

    def _add(self, message: Any, operation: int, poses: FramePoses) -> None:
        id, old = message.id, self.world.get(message.id)
        _check_adds(operation)
        if old and operation == Operation.ADD and id not in self.attached:
            own_frames = {id, *(f"{id}/{name}" for name in old.subframes)}
            if frame_of(message) in own_frames - poses.robot.description.links.keys():
                raise VertexRayError("it replaces the object whose frame it is in; use another")
        frame, new = self.frame(frame_of(message), poses), SceneObject.of(message)
        if old and operation == Operation.APPEND:
            self._put(id, replace(old.with_shapes_of(new), subframes=new.subframes))
        else:
            self._put(id, new.moved(frame))
            self.faults.pop((MOVED, id), None)

    def _move(self, message: Any, poses: FramePoses) -> None:
        if (old := self.world.get(message.id)) is None:
            raise VertexRayError("there is no such object in the world; ADD it")
        pose = self.frame(frame_of(message), poses) @ pose_of(message.pose)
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
        self._clear_faults(WORLD, MOVED, keep=[OCTOMAP], only=id)
        if not id:
            self._clear_lost_objects()

    def _attach(self, message: Any, operation: int, poses: FramePoses) -> None:
        given, id = message.object, message.object.id
        _check_adds(operation)
        link = values.choice(message.link_name, "link", poses.robot.description.links)
        if id == OCTOMAP:
            raise VertexRayError("that id is reserved; use another")
        if has_shapes(given) or operation == Operation.APPEND:
            new = self.in_link(given, link, poses)
        elif id in self.world:
            new = self.world[id].moved(inverse(poses.link(link)))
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

    def in_link(self, message: Any, link: str, poses: FramePoses) -> SceneObject:
        """Return the object that a CollisionObject describes, posed in a link's frame."""
        new = SceneObject.of(message)
        if frame_of(message) == link:
            return new
        return new.moved(inverse(poses.link(link)) @ self.frame(frame_of(message), poses))

    def _detach(self, id: str, poses: FramePoses) -> None:
        held, fault = self.attached.pop(id), self.faults.pop((ATTACHED, id), None)
        self.faults.pop((DETACHED, id), None)
        with self._as_fault(WORLD, id, clears=False):
            if id in self.world:
                raise VertexRayError("the world had one of that id when it was detached; ADD one")
            pose = self._placed(held, poses)
            self._put(id, replace(held, pose=pose).attached_to("", ()))
            if fault:
                raise VertexRayError(fault)

    def _set_octomap(self, message: Any, poses: FramePoses) -> None:
        given = message.octomap
        if not len(given.data):
            self.world.pop(OCTOMAP, None)
            return
        if given.id != "OcTree":
            raise VertexRayError(f"its type is '{given.id}', which MoveIt drops; send an OcTree")
        pose = self.frame(frame_of(message), poses) @ pose_of(message.origin)
        self._put(OCTOMAP, SceneObject(pose, (shapes.octomap(given),), (IDENTITY,)))

    def _put(self, id: str, new: SceneObject) -> None:
        if id not in self.world and len(self.world) >= limits.BODIES:
            raise VertexRayError(f"the world holds at most {limits.BODIES:,} objects; merge some")
        self.world[id] = new

    def _placed(self, held: SceneObject, poses: FramePoses) -> Floats:
        return poses.link(held.link) @ held.pose if held.link else held.pose

    def _fault_in_world(self, id: str) -> str | None:
        return self.faults.get((WORLD, id)) or self.faults.get((MOVED, id))

    def _clear_faults(self, *kinds: str, keep: Container[str] = (), only: str = "") -> None:
        """Drop the faults of these kinds, for the id `only` or else for all, but not for `keep`."""
        keys = [(kind, only) for kind in kinds] if only else list(self.faults)
        for kind, id in keys:
            if kind in kinds and id not in keep:
                self.faults.pop((kind, id), None)

    def _clear_lost_objects(self) -> None:
        """End LOST_OBJECTS once the world is empty, unless an attached object may be stale."""
        if not self.attached:
            self._clear_faults(LOST_OBJECTS)

    @contextmanager
    def _as_fault(self, kind: str, id: str, clears: bool = True) -> Iterator[None]:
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
    """Drop the REMOVE that move_group adds for a changed object's id even if it stays attached."""
    held = {one.object.id for one in attached if operation_of(one.object) == Operation.ADD}
    return [
        a for a in attached if operation_of(a.object) != Operation.REMOVE or a.object.id not in held
    ]


def _check_adds(operation: int) -> None:
    if operation not in (Operation.ADD, Operation.APPEND):
        raise VertexRayError(f"the operation {operation} is not possible here; use ADD or APPEND")
