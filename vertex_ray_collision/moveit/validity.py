"""Answers MoveIt's question whether a robot state is valid."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import values
from ..answers.monitor import Monitor
from ..errors import VertexRayError, about
from ..geometry.poses import apply, inverse
from ..scene.body import Body, Role
from ..scene.builder import SceneBuilder
from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from ..world.state import WorldState
from .bodies import Installed, body_name, body_of, rules_of
from .frame_poses import FramePoses, in_frame, planning_frame
from .messages import Operation, has_joints, operation_of
from .model import Model
from .source import PlanningSceneSource

BODY_TYPES = {Role.LINK: 0, Role.OBSTACLE: 1, Role.CARRIED: 2}  # as ContactInformation has them
_DEPTH_TIMEOUT = 0.5  # seconds


class ContactInformation(NamedTuple):
    """A colliding pair, in the planning frame. The second body gets away along the normal."""

    ids: tuple[str, str]
    types: tuple[int, int]
    position: Floats
    normal: Floats
    depth: float


class Validity(NamedTuple):
    """The planning frame's name, the contacts, and why there may be more, if there may."""

    frame: str
    contacts: list[ContactInformation]
    doubt: str

    @property
    def valid(self) -> bool:
        """Whether the state is known to be free."""
        return not self.contacts and not self.doubt


class CurrentScene(NamedTuple):
    """What a request is checked against. It never changes, so another thread may answer.

    Attributes:
        planning_scene: The part that came from MoveIt's messages, if they are taken.
        planning_pose: The pose of the planning frame, if TF gives it.
    """

    world: WorldState
    planning_scene: Installed | None
    planning_pose: Floats | None

    @property
    def is_loading(self) -> bool:
        """Whether a message for the planning scene is still being worked on."""
        scene = self.planning_scene
        return bool(self.world.placed.robot and scene and scene.is_behind)


def current_scene(monitor: Monitor) -> CurrentScene:
    """Return the monitor's scene as it stands."""
    world, context = monitor.state(), monitor.context
    scenes = (one.installed() for one in monitor.sources if isinstance(one, PlanningSceneSource))
    frame = planning_frame(context.scene.robot) if context.scene.robot else ""
    known = world.joints.link_poses
    if frame and frame not in context.scene.link_frames:
        fixed, links = context.scene.fixed_frame, context.scene.link_frames
        known = context.tracker.fresh_poses(fixed, links, {frame: frame})
    return CurrentScene(world, next(scenes, None), known.get(frame))


def answer(request: Any, now: CurrentScene) -> Validity:
    """Check the state in a request of GetStateValidity, laid over the present one."""
    doubt = now.world.doubt or ("the planning scene is still loading" if now.is_loading else "")
    try:
        contacts = _contacts(request, now)
    except VertexRayError as error:
        return Validity("", [], doubt or str(error))
    robot = now.world.robot
    return Validity(now.world.frame if robot.parts else planning_frame(robot), contacts, doubt)


def _contacts(request: Any, now: CurrentScene) -> list[ContactInformation]:
    world, robot = now.world, now.world.robot
    installed = now.planning_scene or Installed(Model(), {}, {})
    if (frame_pose := now.planning_pose) is None:
        raise VertexRayError(f"the planning frame '{planning_frame(robot)}' has no pose in TF")
    state, attached = request.robot_state, installed.attached
    poses = FramePoses(robot, in_frame(frame_pose, world.joints.link_poses), state)
    with about("robot_state"):
        given = poses.given
        if state.attached_collision_objects or (attached and not state.is_diff):
            builder = world.placed.edit()
            attached = _attach(builder, state, installed, poses, now.planning_scene is None)
            world = replace(world, snapshot=builder.snapshot())
        drives = state.multi_dof_joint_state.joint_names and planning_frame(robot) != robot.root
        base = frame_pose @ poses.base if drives else None
    snapshot = world.known_part(base)
    with about("robot_state"):
        holders = [body.holder for body in snapshot.robot_bodies]
        others = world.joint_values(given, holders)
        q = robot.kinematics.vector(given, others) if given else others

    pairs = [contact.names for contact in snapshot.contacts(q)]
    group = robot.semantics.groups.get(request.group_name)
    if group and group.links and group.is_whole:  # any other stands for the whole robot
        pairs = [pair for pair in pairs if _concerns(snapshot, pair, group.links)]
    if not pairs:
        return []
    ids = {name: id for names in (installed.world, attached) for id, name in names.items()}
    return _describe(snapshot, q, pairs, ids, inverse(frame_pose))


def _attach(
    builder: SceneBuilder, state: Any, installed: Installed, poses: FramePoses, own: bool
) -> dict[str, str]:
    """Give the robot the request's attached objects, and return their bodies' names by id.

    Args:
        own: Whether this node's own rules decide the pairs, as there is no planning scene.
    """
    robot, model = poses.robot, installed.model.copy()
    if has_joints(state) and not state.is_diff:
        model.attached = {}
    for one in state.attached_collision_objects:
        given, operation = one.object, operation_of(one.object)
        with about(f"attached object '{given.id}'"):
            if operation == Operation.ADD:
                link = values.choice(one.link_name, "link", robot.description.links)
                held = model.in_link(given, link, poses)
                model.attached[given.id] = held.attached_to(link, one.touch_links)
            elif operation != Operation.REMOVE:
                raise VertexRayError("a request can only ADD or REMOVE it")
            elif state.is_diff or has_joints(state):
                model.attached.pop(given.id, None)
    for name in installed.attached.values():
        if name in builder.bodies and builder.bodies[name].role is Role.CARRIED:
            builder.remove(name)
    named = {}
    for id, held in model.attached.items():
        name = body_name(id, True, robot.description.links, builder.bodies)
        if name in builder.bodies:
            raise VertexRayError(f"the scene already has '{name}'; use another id")
        builder.put(body_of(name, held, held.elements(), "", model.paddings))
        if held.error:
            raise VertexRayError(f"attached object '{id}': {held.error}")
        named[id] = name, held
    matrix = None if own else model.matrix_for(robot)
    first = rules_of(matrix, robot, named, installed.world, builder.options.self_collision)
    builder.configure(builder.options, [*first, *builder.rules[installed.rule_count :]])
    return {id: name for id, (name, _) in named.items()}


def _concerns(snapshot: Snapshot, pair: tuple[str, str], links: tuple[str, ...]) -> bool:
    """Return whether a pair counts for a group. A body outside the URDF counts for every group."""
    known = snapshot.robot.description.links if snapshot.robot else {}
    bodies: list[Body] = [snapshot.body(name) for name in pair]
    holders = [body.holder for body in bodies if body.role is not Role.OBSTACLE]
    return any(holder in links or holder not in known for holder in holders)


def _describe(
    snapshot: Snapshot, q: Floats, pairs: list[tuple[str, str]], ids: dict[str, str], into: Floats
) -> list[ContactInformation]:
    near = _measure(snapshot, q)
    rows = {names: row for row, names in enumerate(near.names)}
    contacts = []
    for a, b in pairs:
        if (row := rows.get((a, b))) is None:  # a classic method's rays may reach over a gap
            hits = next(c.hits for c in snapshot.contacts(q) if c.names == (a, b))
            position, normal, depth = hits.points[0], np.zeros(3), 0.0
        else:
            position, normal = near.points[row].mean(axis=0), near.normals[row]
            depth = max(near.paddings[row], 0.0) - near.distances[row]
        contacts.append(
            ContactInformation(
                (ids.get(a, a), ids.get(b, b)),
                (BODY_TYPES[snapshot.body(a).role], BODY_TYPES[snapshot.body(b).role]),
                apply(into, position),
                into[:3, :3] @ normal,
                max(float(depth), 0.0),
            )
        )
    return contacts


def _measure(snapshot: Snapshot, q: Floats) -> Distances:
    """Measure the colliding pairs; without their depths if those take too long."""
    with suppress(VertexRayError):
        return snapshot.distances(q, 1e-6, beyond_padding=True, timeout=_DEPTH_TIMEOUT)
    return snapshot.distances(q, 1e-6, beyond_padding=True, depths=False)
