"""Applies a planning scene's messages in the order in which they were sent."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ..errors import explain
from ..inputs.source import Context
from ..robot.robot import Robot
from ..values import Floats
from ..wire.cdr import SECOND
from .frame_poses import planning_frame
from .messages import OBJECT, SCENE, Decode, Operation, frame_of, objects_in, operation_of, size_of
from .model import LOST, LOST_OBJECTS, Model

# A message may be on its way for this long: overtaken by one on another topic, or being read.
IN_TRANSIT = SECOND // 4
_FRAME_PATIENCE = SECOND // 2  # for TF to give a frame, which may have been sent just before
_MOST_WAITING = 20_000  # messages
_BYTES_PER_TRIANGLE = 24
# In triangles, of which 1,000 take some 10 ms to read. A larger message is left to the loader.
_LARGE, _WORK_PER_DELIVERY = 400, 3000


@dataclass(eq=False)
class Update:
    """A message, or the loss of some if `loss` holds the reason.

    Attributes:
        arrived: The steady time.
        is_partial: Whether it is a full scene that was asked for without its octomap.
        from_tf: Its frames, as TF had them when it was read.
        job: Its reading, and after that its applying, if the loader does those.
        after: The scene that it has led to.
    """

    kind: str
    arrived: int
    data: bytes = b""
    sent: int = 0
    publisher: str = ""
    message: Any = None
    is_partial: bool = False
    loss: str = ""
    from_tf: dict[str, Floats] | None = None
    job: Future[Any] | None = None
    after: Model | None = None


class Updates:
    """Keeps the recent messages with the scene after each, so that a late one can take its place.

    Args:
        on_read: Is told of each message once it is decoded.

    Attributes:
        model: The scene. It is always whole, and is replaced rather than changed.
    """

    def __init__(
        self, context: Context, decode: Decode, model: Model, on_read: Callable[[Update], None]
    ) -> None:
        self.model = self._settled = model
        self._context, self._decode, self._on_read = context, decode, on_read
        self._applied: list[Update] = []  # since `_settled`
        self._waiting: list[Update] = []
        self._lacks_frame = False
        self._work = 0

    @property
    def is_idle(self) -> bool:
        """Whether all messages have been applied."""
        return not self._waiting

    @property
    def is_late(self) -> bool:
        """Whether `model` lacks more than messages that still count as on their way."""
        due = self._context.time.steady - min(IN_TRANSIT, self._context.time.timeout)
        return self._lacks_frame or any(one.arrived <= due or one.loss for one in self._waiting)

    def add(self, update: Update, is_newer: Callable[[Update], bool] = lambda _: False) -> None:
        """Queue an update, ahead of the last ones for as long as they are newer than it."""
        if len(self._waiting) >= _MOST_WAITING:
            reason = "messages came too fast, and some were dropped"
            self._waiting = [Update(SCENE, update.arrived, loss=reason)]
        newer = []
        while (last := self._waiting or self._applied) and is_newer(last[-1]):
            newer.append(last.pop())
        for one in newer:
            one.job = one.job if one.from_tf is None else None
        self._waiting += [update, *reversed(newer)]

    def advance(self, robot: Robot, keep_after: int) -> None:
        """Read and apply as much as fits into one delivery.

        Args:
            keep_after: The steady time after which an update may yet have to give way to another.
        """
        self._work, self._lacks_frame = 0, False
        look_up = cache(partial(self._look_up, robot))
        for update in self._waiting:
            if self._work < _WORK_PER_DELIVERY and update.from_tf is None and self._read(update):
                frames = _frames_of(update, planning_frame(robot))
                update.from_tf = look_up(frames) if frames else {}
        self._work = 0
        while self._waiting and self._work < _WORK_PER_DELIVERY and self._apply_next(robot):
            self._applied.append(self._waiting.pop(0))
        if not any(one.after for one in self._waiting):  # or the scene would go back in time
            self.model = self._newest()
        while self._applied and self._applied[0].arrived <= keep_after:
            self._settled = self._applied.pop(0).after or self._settled

    def _newest(self) -> Model:
        return (self._applied and self._applied[-1].after) or self._settled

    def _run(self, update: Update, size: int, step: Callable[[], Any]) -> Any:
        """Return the result of a step, or None while the loader has it."""
        if size <= _LARGE:
            self._work += size
            return step()
        update.job = job = update.job or self._context.loader.submit(step)
        if not job.done():
            return None
        update.job = None
        return job.result()

    def _read(self, update: Update) -> bool:
        """Return whether the update is decoded, or has turned out to be a loss."""
        if update.message is None and not update.loss:
            size = len(update.data) // _BYTES_PER_TRIANGLE + 10
            try:
                step = partial(self._decode, update.kind, update.data)
                update.message = self._run(update, size, step)
            except Exception as error:  # whatever it was, an object may have been lost with it
                update.loss = f"a {update.kind} could not be read ({explain(error)})"
            if update.message is not None:
                self._on_read(update)
        return update.message is not None or bool(update.loss)

    def _look_up(self, robot: Robot, frames: frozenset[str]) -> dict[str, Floats]:
        links, name = self._context.scene.link_frames, planning_frame(robot)
        others = {frame: frame for frame in frames if frame and frame not in links}
        return self._context.tracker.fresh_poses(links.get(name, name), links, others)

    def _apply_next(self, robot: Robot) -> bool:
        """Return whether the first waiting update has been applied."""
        update = self._waiting[0]
        if update.from_tf is None:
            return False
        size = 0 if update.loss else size_of(update.kind, update.message)
        model = self._run(update, size, partial(_applied, update, self._newest(), robot))
        if model is None:
            return False
        if model.lacked_frame and self._context.time.steady < update.arrived + _FRAME_PATIENCE:
            update.from_tf, self._lacks_frame = None, True
            return False
        update.after = model
        return True


def _frames_of(update: Update, planning: str) -> frozenset[str]:
    """Return the frames that an update may need a pose of. Any attached object needs the links."""
    if update.loss:
        return frozenset()
    world, attached = objects_in(update.kind, update.message)
    frames = {frame_of(one) for one in world if operation_of(one) != Operation.REMOVE}
    if update.kind == SCENE and len(update.message.world.octomap.octomap.data):
        frames.add(frame_of(update.message.world.octomap))
    return frozenset(frames - {planning} | set(map(frame_of, attached)))


def _applied(update: Update, before: Model, robot: Robot) -> Model:
    if update.loss:
        return before.with_fault(LOST_OBJECTS if update.kind == OBJECT else LOST, update.loss)
    return before.after(update.kind, update.message, robot, update.from_tf or {}, update.is_partial)
