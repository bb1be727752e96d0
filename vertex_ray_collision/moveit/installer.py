"""Keeps the monitor's scene in step with a planning scene. Large objects are built on the side."""

from collections.abc import Iterator
from functools import partial
from typing import TypeAlias

from ..errors import listed
from ..inputs.loading import Loading
from ..inputs.shapes import QUICK, Elements
from ..inputs.source import Context
from ..robot.robot import Robot
from ..world.cause import Cause, Doubt
from ..world.changes import Change, PadLink, Put, SetRules
from .bodies import Installed, body_name, body_of, rules_of, usable_padding
from .frame_poses import planning_frame
from .model import Model
from .objects import OCTOMAP, SceneObject

SUBJECT = "planning scene"

# What one id stands for: a world object, an attached one or both, as MoveIt allows.
_Built: TypeAlias = list[tuple[SceneObject, Elements]]

_COST_PER_DELIVERY = 10_000  # triangles, which is some 20 ms of work
_COST_OF_A_BODY = 50


class Installer:
    """Turns a model's objects into bodies. An old body stays checked until its new one is built."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._model = Model()
        self._robot: Robot | None = None
        self._due: dict[str, None] = {}  # the ids whose bodies are out of date
        self._loads: dict[str, Loading[_Built]] = {}
        self._errors: dict[str, str] = {}
        self._world: dict[str, str] = {}  # the bodies' names, by id
        self._attached: dict[str, tuple[str, SceneObject]] = {}
        self._ruled_for: object = None
        self._rule_count = 0

    def update(self, model: Model, robot: Robot) -> Iterator[Change]:
        """Bring some of the objects that have changed up to date, and then the rules."""
        old, self._model = self._model, model
        if model is not old:
            for before, after in ((old.world, model.world), (old.attached, model.attached)):
                changed = (id for id in after | before if before.get(id) is not after.get(id))
                self._due |= dict.fromkeys(changed)
        if robot is not self._robot or model.paddings != old.paddings:
            self._due |= dict.fromkeys(model.attached)
            self._due |= dict.fromkeys(model.world if robot is not self._robot else ())
            self._robot = robot
            for link in robot.elements:
                yield PadLink(link, usable_padding(model.paddings.get(link, 0.0)))
        yield from self._build_due(robot)
        for id, loading in list(self._loads.items()):
            if built := loading.take():
                yield from self._install(id, built, robot)
            if not loading.is_busy and (error := self._loads.pop(id).error):
                self._errors[id] = error
        self_collision = self._context.settings.self_collision
        if (wanted := (robot, model.matrix, self_collision)) != self._ruled_for:
            matrix = model.matrix_for(robot)
            rules = rules_of(matrix, robot, self._attached, self._world, self_collision)
            self._ruled_for, self._rule_count = wanted, len(rules)
            yield SetRules(tuple(rules))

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
        """Return the ids whose bodies are out of date. An octomap gets `tf_timeout` to load."""
        loading, timeout = self._loads.get(OCTOMAP), self._context.time.timeout
        is_fresh = loading and OCTOMAP in self._world and loading.delay <= timeout
        return [id for id in self._due | self._loads if id != OCTOMAP or not is_fresh]

    def _build_due(self, robot: Robot) -> Iterator[Change]:
        spent, context = 0, self._context
        for id in list(self._due):
            if spent >= _COST_PER_DELIVERY:
                return
            del self._due[id]
            objects = [of[id] for of in (self._model.world, self._model.attached) if id in of]
            spent += _COST_OF_A_BODY
            if (cost := sum(one.cost for one in objects)) > QUICK:
                loading = self._loads.setdefault(id, Loading(context.loader, context.time))
                loading.request(partial(_build, objects))
            else:
                spent += cost
                self._loads.pop(id, None)
                yield from self._install(id, _build(objects), robot)

    def _install(self, id: str, built: _Built, robot: Robot) -> Iterator[Put]:
        links = self._context.scene.link_frames
        before = self._world.pop(id, None), self._attached.pop(id, None)
        bodies = dict.fromkeys(filter(None, [before[0], before[1] and before[1][0]]))
        self._errors.pop(id, None)
        for one, elements in built:
            if one.link:
                name = body_name(id, True, links, self._world)
                self._attached[id] = name, one
            else:
                name = self._world[id] = body_name(id, False, links)
            if elements:  # an octomap may hold only free space
                frame = one.link or planning_frame(robot)
                paddings = self._model.paddings
                bodies[name] = body_of(name, one, elements, links.get(frame, frame), paddings)
            if one.error:
                self._errors[id] = one.error
        if before != (self._world.get(id), self._attached.get(id)):
            self._ruled_for = None
        yield from (Put(f"object '{name}'", body) for name, body in bodies.items())


def _build(objects: list[SceneObject]) -> _Built:
    return [(one, one.elements()) for one in objects]
