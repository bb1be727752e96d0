"""Answers MoveIt's question whether a robot state is valid."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import values
from ..errors import VertexRayError, about
from ..geometry.poses import apply, inverse
from ..scene.body import Body, Role
from ..scene.builder import SceneBuilder
from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from ..wire.moveit import Operation, RobotState, ValidityRequest
from .moveit.bodies import Installed, body_name, body_of, rules_of
from .moveit.model import Model
from .moveit.posture import Posture, in_frame, planning_frame
from .present import Present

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


def answer(request: ValidityRequest, present: Present) -> Validity:
    """Check a state that is laid over the present one."""
    doubt = present.doubt or ("the planning scene is still loading" if present.is_loading else "")
    try:
        contacts = _contacts(request, present)
    except VertexRayError as error:
        return Validity("", [], doubt or str(error))
    return Validity(planning_frame(present.robot), contacts, doubt)


def _contacts(request: ValidityRequest, present: Present) -> list[ContactInformation]:
    robot = present.robot
    installed = present.planning_scene or Installed(Model(), {}, {})
    if (frame_pose := present.planning_pose) is None:
        raise VertexRayError(f"the planning frame '{planning_frame(robot)}' has no pose in TF")
    state, attached = request.state, installed.attached
    posture = Posture(robot, in_frame(frame_pose, present.link_poses), state)
    with about("robot_state"):
        given = posture.given
        if state.attached or (attached and not state.is_diff):
            builder = present.placed.edit()
            attached = _attach(builder, state, installed, posture, present.planning_scene is None)
            present = replace(present, placed=builder.snapshot())
        drives = state.multi_dof_names and planning_frame(robot) != robot.root
        base = frame_pose @ posture.base if drives else None
    snapshot = present.known_part(base)
    with about("robot_state"):
        holders = [body.holder for body in snapshot.robot_bodies]
        others = present.joint_values(given, holders)
        q = robot.kinematics.vector(given, others) if given else others

    pairs = [contact.names for contact in snapshot.contacts(q)]
    group = robot.semantics.groups.get(request.group)
    if group and group.links and group.is_whole:  # any other stands for the whole robot
        pairs = [pair for pair in pairs if _concerns(snapshot, pair, group.links)]
    if not pairs:
        return []
    ids = {name: id for names in (installed.world, attached) for id, name in names.items()}
    return _describe(snapshot, q, pairs, ids, inverse(frame_pose))


def _attach(
    builder: SceneBuilder, state: RobotState, installed: Installed, posture: Posture, own: bool
) -> dict[str, str]:
    """Give the robot the request's attached objects, and return their bodies' names by id.

    Args:
        own: Whether this node's own rules decide the pairs, as there is no planning scene.
    """
    robot, model = posture.robot, installed.model.copy()
    if state.has_joints and not state.is_diff:
        model.attached = {}
    for link, given, touch_links in state.attached:
        with about(f"attached object '{given.id}'"):
            if given.operation == Operation.ADD:
                link = values.choice(link, "link", robot.description.links)
                held = model.in_link(given, link, posture)
                model.attached[given.id] = held.attached_to(link, touch_links)
            elif given.operation != Operation.REMOVE:
                raise VertexRayError("a request can only ADD or REMOVE it")
            elif state.is_diff or state.has_joints:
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
