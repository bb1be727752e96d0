"""Keeps the monitor's scene in step with a planning scene. Large objects are built on the side."""

from concurrent.futures import Future
from typing import NamedTuple, TypeAlias

from ..errors import explain, listed
from ..inputs.source import Context
from ..robot.robot import Robot
from ..world.cause import Cause, Doubt
from .bodies import Installed, body_name, body_of, rules_of, usable_padding
from .model import Model
from .objects import OCTOMAP, SceneObject
from .posture import planning_frame
from .shapes import Elements

SUBJECT = "planning scene"

# What one id stands for: a world object and an attached one. MoveIt allows both at once.
_Objects: TypeAlias = tuple[SceneObject | None, SceneObject | None]

_LARGE = 4000  # triangles; an object that costs more is built beside the ticks
_COST_PER_DELIVERY = 10_000  # triangles, which is some 20 ms of work
_COST_OF_A_BODY = 50


class _Load(NamedTuple):
    objects: _Objects
    future: Future[list[Elements]]
    started: int


class Installer:
    """An object's old body stays checked until its new one is built."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._model = Model()
        self._robot: Robot | None = None
        self._due: dict[str, int] = {}  # by id, the steady time since when it is out of date
        self._loads: dict[str, _Load] = {}
        self._errors: dict[str, str] = {}
        self._objects: dict[str, _Objects] = {}
        self._world: dict[str, str] = {}  # the bodies' names, by id
        self._attached: dict[str, tuple[str, SceneObject]] = {}
        self._ruled_for: object = None
        self._rule_count = 0

    def update(self, model: Model, robot: Robot) -> None:
        """Bring some of the objects that have changed up to date, and then the rules."""
        now, scene, old = self._context.time.steady, self._context.scene, self._model
        changed = []
        if model is not old:
            for before, after in ((old.world, model.world), (old.attached, model.attached)):
                changed += [id for id in after | before if before.get(id) is not after.get(id)]
        if robot is not self._robot or model.paddings != old.paddings:
            changed += self._attached if robot is self._robot else self._objects
            for link in robot.elements:
                scene.pad_link(link, usable_padding(model.paddings.get(link, 0.0)))
        self._model, self._robot = model, robot
        for id in changed:
            self._due.setdefault(id, now)
        spent = 0
        for id in list(self._due):
            spent += self._refresh(id, (model.world.get(id), model.attached.get(id)), robot)
            if spent >= _COST_PER_DELIVERY:
                break
        self_collision = self._context.settings.self_collision
        if (wanted := (robot, model.matrix, self_collision)) != self._ruled_for:
            matrix = model.matrix_for(robot)
            rules = rules_of(matrix, robot, self._attached, self._world, self_collision)
            scene.set_first_rules(rules)
            self._ruled_for, self._rule_count = wanted, len(rules)

    def installed(self, is_behind: bool) -> Installed:
        """Return which bodies and rules are the planning scene's."""
        attached = {id: name for id, (name, _) in self._attached.items()}
        is_behind = is_behind or bool(self._late())
        return Installed(self._model, dict(self._world), attached, self._rule_count, is_behind)

    def causes(self) -> list[Cause]:
        """Return why a body is missing or out of date."""
        causes = [Cause(Doubt.REFUSED, f"object '{id}'", why) for id, why in self._errors.items()]
        if late := self._late():
            causes.append(Cause(Doubt.LOADING, SUBJECT, f"still loading {listed(late, 3)}"))
        return causes

    def _late(self) -> list[str]:
        """An octomap is a sensor's stream, so the one before counts as fresh for `tf_timeout`."""
        stale_before = self._context.time.steady - self._context.timeout
        return [
            id
            for id, since in self._due.items()
            if id != OCTOMAP or id not in self._world or since < stale_before
        ]

    def _refresh(self, id: str, objects: _Objects, robot: Robot) -> int:
        """Do the next step for one id, and return its cost."""
        cost = sum(held.unbuilt_cost + len(held.shapes) for held in objects if held)
        load = self._loads.get(id)
        if cost > _LARGE and load is None:
            future = self._context.loader.submit(_build, objects)
            self._loads[id] = _Load(objects, future, self._context.time.steady)
            return _COST_OF_A_BODY
        if cost > _LARGE and load and not load.future.done():
            return 0
        self._loads.pop(id, None)
        del self._due[id]
        try:
            if cost <= _LARGE or load is None:
                self._install(id, objects, _build(objects), robot)
            else:
                if load.objects != objects:  # a newer one came meanwhile
                    self._due[id] = load.started
                self._install(id, load.objects, load.future.result(), robot)
        except Exception as error:  # whatever it was, the object is not in the scene
            self._errors[id] = explain(error)
        return min(cost, _LARGE) + _COST_OF_A_BODY

    def _install(self, id: str, objects: _Objects, built: list[Elements], robot: Robot) -> None:
        scene, links = self._context.scene, self._context.scene.link_frames
        before = self._world.pop(id, None), self._attached.pop(id, None)
        bodies = []
        in_world, attached = objects
        if in_world:
            name = self._world[id] = body_name(id, False, links)
            frame = links.get(planning_frame(robot), planning_frame(robot))
            bodies.append(body_of(name, in_world, built[0], frame, {}))
        if attached:
            name = body_name(id, True, links, self._world)
            self._attached[id] = name, attached
            frame = links.get(attached.link, attached.link)
            bodies.append(body_of(name, attached, built[1], frame, self._model.paddings))
        old_names = {before[0], before[1] and before[1][0]} - {None}
        for old in old_names - {body.name for body in bodies if body.elements}:
            scene.remove(f"object '{old}'")
        for body in bodies:
            if body.elements:  # an octomap may hold only free space
                scene.put(f"object '{body.name}'", body)
        self._errors.pop(id, None)
        if errors := [held.error for held in objects if held and held.error]:
            self._errors[id] = errors[0]
        self._objects.pop(id, None)
        if bodies:
            self._objects[id] = objects  # this keeps their shapes built
        if before != (self._world.get(id), self._attached.get(id)):
            self._ruled_for = None


def _build(objects: _Objects) -> list[Elements]:
    return [held.elements() if held else () for held in objects]
