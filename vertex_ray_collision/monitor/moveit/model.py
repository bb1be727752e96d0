"""A planning scene, and what each of MoveIt's messages does to it."""

from __future__ import annotations

import copy
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from ... import limits, values
from ...errors import VertexRayError
from ...geometry.poses import IDENTITY, inverse
from ...robot.robot import Robot
from ...robot.srdf import Semantics
from ...values import Floats
from ...wire import moveit
from ...wire.moveit import AttachedObject, CollisionObject, Operation
from .matrix import Matrix
from .objects import DEFAULT_POSE, OCTOMAP, SceneObject, pose_of
from .posture import Posture, UnknownFrameError, planning_frame
from .shapes import shape_of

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
        changed: The ids of the objects that have changed since `copy`.
        lacked_frame: Whether a fault since then was for a frame that TF may yet give.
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
        self.changed: dict[str, None] = {}
        self.lacked_frame = False

    def copy(self) -> Model:
        """Return an independent model in the same state."""
        other = copy.copy(self)
        vars(other).update((k, v.copy()) for k, v in vars(self).items() if isinstance(v, dict))
        other.changed, other.lacked_frame = {}, False
        return other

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

    def apply_scene(self, scene: moveit.PlanningScene, posture: Posture) -> Iterator[None]:
        """Take a full scene or a diff. This yields after each object, so that it can be paused."""
        state, is_full = scene.state, not scene.is_diff
        for frame in scene.fixed_frames:
            self.planning_frame = frame.planning_frame
            self.fixed_frames.pop(frame.name, None)
            with suppress(VertexRayError):  # whatever is placed in it then gets the fault
                if frame.planning_frame == planning_frame(posture.robot):
                    self.fixed_frames[frame.name] = pose_of(frame.pose)
                    posture.frames[frame.name] = self.fixed_frames[frame.name]
        lists_attached = not state.is_diff and (state.has_joints or not posture.robot.joint_names)
        if state.has_joints and not state.is_diff:
            self.changed |= dict.fromkeys(self.attached)
            self.attached = {}
        if is_full or (state.has_joints and not state.is_diff):
            self._forgive(ATTACHED, DETACHED, keep=self.attached)
        for attached in _without_echoes(state.attached) if self.is_copy else state.attached:
            if state.is_diff or attached.object.operation == Operation.ADD:
                self.apply_attached(attached, posture)
            elif attached.object.operation != Operation.REMOVE:
                self.faults[ATTACHED, attached.object.id] = _NEEDS_DIFF
            elif attached.object.id in self.attached:
                self.faults[DETACHED, attached.object.id] = _NEEDS_DIFF
            yield
        if is_full or scene.matrix.names:
            self.matrix = Matrix()
            with self._noting(MATRIX, "allowed_collision_matrix"):
                self.matrix = Matrix.of_message(scene.matrix)
        self.paddings |= scene.paddings
        self.scales |= scene.scales
        if is_full:
            self.changed |= dict.fromkeys(self.world)
            self.world = {}
            self._forgive(WORLD, MOVED)
            self._forgive_lost_objects()
        if is_full and lists_attached:
            self._forgive(LOST, LOST_OBJECTS)
        for message in scene.objects:
            self.apply_object(message, posture)
            yield
        if scene.octomap.id or scene.octomap.data:
            with self._noting(WORLD, OCTOMAP):
                self._set_octomap(scene.octomap, posture)

    def apply_object(self, message: CollisionObject, posture: Posture) -> None:
        """Take a CollisionObject."""
        id, operation = message.id, message.operation
        if operation == Operation.REMOVE:
            self._remove(id, posture.robot)
        elif id == OCTOMAP:
            self.faults[MOVED, id] = "that id is reserved; use another, and send a full scene"
        elif operation == Operation.MOVE:
            with self._noting(MOVED, id):
                self._move(message, posture)
        else:
            with self._noting(WORLD, id, clears=operation == Operation.ADD):
                self._add(message, posture)

    def apply_attached(self, message: AttachedObject, posture: Posture) -> None:
        """Take an AttachedCollisionObject."""
        id, operation = message.object.id, message.object.operation
        if operation != Operation.REMOVE:
            inherited = None if any(message.object.shapes) else self._fault_in_world(id)
            if operation == Operation.APPEND and id in self.world:
                inherited = "APPEND drops the world object of that id; attach that with ADD first"
            with self._noting(ATTACHED, id, clears=operation == Operation.ADD):
                self._attach(message, posture)
                if inherited:
                    raise VertexRayError(inherited)
            return
        link = message.link if id or message.link in posture.robot.description.links else ""
        for name, held in list(self.attached.items()):
            if id in ("", name) and link in ("", held.link):
                self._detach(name, posture)
            elif id == name:
                self.faults[DETACHED, id] = f"it is attached to '{held.link}'; name that link"
        if id or not link:
            self._forgive(ATTACHED, keep=self.attached, only=id)

    def _add(self, message: CollisionObject, posture: Posture) -> None:
        id, old = message.id, self.world.get(message.id)
        _check_adds(message.operation)
        if old and message.operation == Operation.ADD and id not in self.attached:
            own_frames = {id, *(f"{id}/{name}" for name in old.subframes)}
            if message.frame in own_frames - posture.robot.description.links.keys():
                raise VertexRayError("it replaces the object whose frame it is in; use another")
        frame, new = self.frame(message.frame, posture), SceneObject.of(message)
        if old and message.operation == Operation.APPEND:
            self._put(id, replace(old.with_shapes_of(new), subframes=new.subframes))
        else:
            self._put(id, new.moved(frame))
            self.faults.pop((MOVED, id), None)

    def _move(self, message: CollisionObject, posture: Posture) -> None:
        if (old := self.world.get(message.id)) is None:
            raise VertexRayError("there is no such object in the world; ADD it")
        moved = replace(old, pose=self.frame(message.frame, posture) @ pose_of(message.pose))
        poses = tuple(pose_of(pose) for of_kind in message.shape_poses for pose in of_kind)
        if poses and len(poses) != len(old.shapes):
            raise VertexRayError(f"give no shape poses, or all {len(old.shapes)}")
        self._put(message.id, replace(moved, shape_poses=poses or old.shape_poses))

    def _remove(self, id: str, robot: Robot) -> None:
        if id == OCTOMAP:
            return
        named = [id] if id else self.world
        gone = {name for name in named if name in self.world and name != OCTOMAP}
        for name in gone:
            self._put(name, None)
        if gone and (matrix := self.matrix_for(robot)):
            self.matrix = self.matrix if (rest := matrix.without(gone)) is matrix else rest
        self._forgive(WORLD, MOVED, keep=[OCTOMAP], only=id)
        if not id:
            self._forgive_lost_objects()

    def _attach(self, message: AttachedObject, posture: Posture) -> None:
        given, id = message.object, message.object.id
        _check_adds(given.operation)
        link = values.choice(message.link, "link", posture.robot.description.links)
        if id == OCTOMAP:
            raise VertexRayError("that id is reserved; use another")
        if any(given.shapes) or given.operation == Operation.APPEND:
            new = self.in_link(given, link, posture)
        elif id in self.world:
            new = self.world[id].moved(inverse(posture.link(link)))
        else:
            raise VertexRayError("it has no shapes, and the world has no such object; ADD it first")
        new = new.attached_to(link, message.touch_links)
        if given.operation == Operation.APPEND and (old := self.attached.get(id)):
            new = replace(
                new.with_shapes_of(old),
                pose=old.pose if given.pose == DEFAULT_POSE else new.pose,
                subframes={**old.subframes, **new.subframes},
                touch_links=old.touch_links | new.touch_links,
            )
        if not (self.is_copy and id in self.attached):  # move_group lists each again and again
            self._put(id, None)
            self.faults.pop((WORLD, id), None)
            self.faults.pop((MOVED, id), None)
        self.faults.pop((DETACHED, id), None)
        self.attached[id], self.changed[id] = new, None

    def in_link(self, message: CollisionObject, link: str, posture: Posture) -> SceneObject:
        """Return the object that a message describes, posed in a link's frame."""
        new = SceneObject.of(message)
        if message.frame == link:
            return new
        return new.moved(inverse(posture.link(link)) @ self.frame(message.frame, posture))

    def _detach(self, id: str, posture: Posture) -> None:
        held, fault = self.attached.pop(id), self.faults.pop((ATTACHED, id), None)
        self.faults.pop((DETACHED, id), None)
        self.changed[id] = None
        with self._noting(WORLD, id, clears=False):
            if id in self.world:
                raise VertexRayError("the world had one of that id when it was detached; ADD one")
            pose = self._placed(held, posture)
            self._put(id, replace(held, pose=pose).attached_to("", ()))
            if fault:
                raise VertexRayError(fault)

    def _set_octomap(self, message: moveit.Octomap, posture: Posture) -> None:
        if not message.data:
            self._put(OCTOMAP, None)
            return
        if message.id != "OcTree":
            raise VertexRayError(f"its type is '{message.id}', which MoveIt drops; send an OcTree")
        pose = self.frame(message.frame, posture) @ pose_of(message.origin)
        self._put(OCTOMAP, SceneObject(pose, (shape_of(message),), (IDENTITY,)))

    def _put(self, id: str, new: SceneObject | None) -> None:
        if new is None:
            self.world.pop(id, None)
        elif id in self.world or len(self.world) < limits.BODIES:
            self.world[id] = new
        else:
            raise VertexRayError(f"the world holds at most {limits.BODIES:,} objects; merge some")
        self.changed[id] = None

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


def _without_echoes(attached: list[AttachedObject]) -> list[AttachedObject]:
    """move_group adds a REMOVE for each changed world object's id, even if that stays attached."""
    held = {one.object.id for one in attached if one.object.operation == Operation.ADD}
    return [
        a for a in attached if a.object.operation != Operation.REMOVE or a.object.id not in held
    ]


def _check_adds(operation: int) -> None:
    if operation not in (Operation.ADD, Operation.APPEND):
        raise VertexRayError(f"the operation {operation} is not possible here; use ADD or APPEND")
