"""The messages on their way into the planning scene. They are applied in order, a few at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TypeAlias

from ....errors import explain
from ....inputs.messages import Message
from ....inputs.source import Context
from ....robot.robot import Robot
from ....values import Floats
from ....wire import moveit
from ....wire.cdr import SECOND, Reader
from ...moveit.model import LOST, LOST_OBJECTS, Model
from ...moveit.posture import Posture, planning_frame

Content: TypeAlias = moveit.CollisionObject | moveit.AttachedObject | moveit.PlanningScene

OBJECT_TOPIC, ATTACHED_TOPIC = "collision_object", "attached_collision_object"
_READERS: dict[str, Callable[[Reader], Content]] = {
    OBJECT_TOPIC: moveit.collision_object,
    ATTACHED_TOPIC: moveit.attached_object,
}
_MOST_WAITING = 20_000  # messages
_MANY_OBJECTS = 200  # a message with a longer list is read beside the ticks
_STEPS_PER_DELIVERY = 200  # objects or messages, which is some 15 ms of work
_FRAME_PATIENCE = SECOND // 2  # for TF to give a frame, which may have been sent just before
_REORDERING = SECOND // 4  # how much later than one on another topic a message may arrive
_MOST_REORDERED = 50


@dataclass(eq=False)
class _Change:
    """A message, or the loss of some if `loss` holds the reason."""

    message: Message
    loss: str = ""
    reading: Future[Content] | None = None
    content: Content | None = None
    seen: dict[str, Floats] | None = None  # its frames, as TF had them when it arrived
    deadline: int = 0  # the steady time until which it waits for a frame


class Changes:
    """Applies each message to a copy of the model, so `model` is always whole and never changes.

    Args:
        is_copy: Whether the messages are move_group's reports. The full scene that makes up for a
            loss then starts from nothing; MoveIt's rules would let paddings and frames outlast it.

    Attributes:
        changed: The ids of the objects that have changed. Whoever uses them removes them.
    """

    def __init__(self, context: Context, is_copy: bool) -> None:
        self.model = Model(is_copy)
        self.changed: dict[str, None] = {}
        self._context = context
        self._waiting: deque[_Change] = deque()
        self._unlocated: list[_Change] = []
        self._work: tuple[Model, Iterator[None]] | None = None  # on the first that waits
        self._recent: deque[tuple[_Change, Model]] = deque(maxlen=_MOST_REORDERED)

    @property
    def is_idle(self) -> bool:
        """Whether all messages have been applied."""
        return not self._waiting

    def add(self, message: Message) -> None:
        """Queue a message. One that was sent before others on another topic goes before them."""
        if len(self._waiting) >= _MOST_WAITING:
            self._waiting.clear()
            self._work, self._unlocated = None, []
            self.lose("", "messages came too fast, and some were dropped")
        change = _Change(message)
        self._unlocated.append(change)
        later: list[_Change] = []
        while self._waiting and _overtook(self._waiting[-1].message, message):
            later.append(self._waiting.pop())
        if not self._waiting:
            self._work = None
        while not self._waiting and self._recent:
            if not _overtook(self._recent[-1][0].message, message):
                break
            undone, before = self._recent.pop()
            later.append(undone)
            self.changed |= self.model.changed
            self.model = before
        self._waiting.extend([change, *reversed(later)])

    def lose(self, topic: str, reason: str) -> None:
        """Queue a loss, since only a full scene that comes after it makes up for it."""
        self._waiting.append(_Change(Message(topic, b""), reason))

    def update(self, robot: Robot) -> None:
        """Look up the frames of new messages, and apply as many as fit into one delivery."""
        self._locate_new(robot)
        for _ in range(_STEPS_PER_DELIVERY):
            if not self._waiting or not self._step(self._waiting[0], robot):
                return

    def _locate_new(self, robot: Robot) -> None:
        found: dict[frozenset[str], dict[str, Floats]] = {}
        new, self._unlocated = self._unlocated, []
        for count, change in enumerate(new):
            if count >= _STEPS_PER_DELIVERY or (change.reading and not change.reading.done()):
                self._unlocated.append(change)
                continue
            try:
                change.content = change.content or (
                    change.reading.result() if change.reading else read(change.message, quick=True)
                )
            except moveit.LongListError:
                change.reading = self._context.loader.submit(read, change.message, quick=False)
                self._unlocated.append(change)
                continue
            except Exception as error:  # whatever it was, an object may have been lost with it
                change.loss = f"a message on {change.message.topic} could not be read"
                change.loss += f" ({explain(error)})"
                continue
            frames = _frames_of(change.content, planning_frame(robot))
            if frames not in found:
                found[frames] = self._look_up(frames, robot) if frames else {}
            change.seen = found[frames]
            change.deadline = change.deadline or self._context.time.steady + _FRAME_PATIENCE

    def _look_up(self, frames: frozenset[str], robot: Robot) -> dict[str, Floats]:
        links, name = self._context.scene.link_frames, planning_frame(robot)
        others = {frame: frame for frame in frames if frame and frame not in links}
        return self._context.fresh_poses(links.get(name, name), links, others)

    def _step(self, change: _Change, robot: Robot) -> bool:
        """Do a little of the first change, and return whether more can be done at once."""
        if not change.loss and change.seen is None:
            return False
        if self._work is None:
            is_full = (
                isinstance(change.content, moveit.PlanningScene) and not change.content.is_diff
            )
            model = self.model.copy()
            if model.is_copy and is_full and (LOST, "") in model.faults:
                model = Model(is_copy=True)
                model.changed = dict.fromkeys([*self.model.world, *self.model.attached])
            self._work = model, _apply(change, model, robot)
        model, steps = self._work
        if next(steps, True) is None:
            return True
        self._work = None
        if model.lacked_frame and self._context.time.steady < change.deadline:
            change.seen = None
            self._unlocated.insert(0, change)
            return False
        self._waiting.popleft()
        if change.message.sent:
            self._recent.append((change, self.model))
        else:
            self._recent.clear()
        self.model = model
        self.changed |= model.changed
        return True


def read(message: Message, quick: bool) -> Content:
    """Decode a message. If `quick`, a long one raises LongListError."""
    reader = moveit.LimitedReader(message.data, _MANY_OBJECTS) if quick else Reader(message.data)
    return _READERS.get(message.topic, moveit.planning_scene)(reader)


def _overtook(first: Message, second: Message) -> bool:
    """Return whether `first` arrived before `second` only because it is on another topic."""
    lead = first.sent - second.sent
    return first.topic != second.topic and second.sent > 0 and 0 < lead < _REORDERING


def _frames_of(content: Content, planning: str) -> frozenset[str]:
    """Return the frames that a message may need a pose of."""
    if isinstance(content, moveit.PlanningScene):
        objects, attached = content.objects, content.state.attached
        frames = {content.octomap.frame} if content.octomap.data else set()
    else:
        frames = set()
        objects = [content] if isinstance(content, moveit.CollisionObject) else []
        attached = [content] if isinstance(content, moveit.AttachedObject) else []
    frames |= {one.frame for one in objects if one.operation != moveit.Operation.REMOVE}
    return frozenset(frames - {planning} | {one.object.frame for one in attached})


def _apply(change: _Change, model: Model, robot: Robot) -> Iterator[None]:
    content, seen = change.content, change.seen or {}
    if change.loss:
        kind = LOST_OBJECTS if change.message.topic == OBJECT_TOPIC else LOST
        model.faults[kind, ""] = change.loss
    elif isinstance(content, moveit.PlanningScene):
        yield from model.apply_scene(content, Posture(robot, seen, content.state))
    elif isinstance(content, moveit.AttachedObject):
        model.apply_attached(content, Posture(robot, seen))
    elif content:
        model.apply_object(content, Posture(robot, seen))
