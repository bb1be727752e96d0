"""/tf and /tf_static, and the frames on which their publishers disagree."""

from collections.abc import Sequence

from ..tf.buffer import Buffer
from ..tf.conflicts import Conflict, MovingConflicts, StaticConflicts
from ..tf.history import CACHE_TIME, History, Sample
from ..wire.cdr import SECOND
from ..world.cause import Cause, Doubt
from .holds import Holds
from .messages import TF_OVERLOAD, Message
from .source import Context, Source

LEAD = SECOND  # localisers date their transforms ahead by up to about this much
_LONGEST_USUAL_PAUSE = SECOND // 4  # between two deliveries of inputs


class TransformSource(Source):
    """Fills `context.buffer`. A frame without a good pose is a cause where a body needs it."""

    topics = ("/tf", "/tf_static")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        context.buffer = Buffer(self._inspect)
        self._moving = MovingConflicts(lambda: context.time.steady)
        self._static = StaticConflicts()
        self._holds = Holds()
        self._unread: dict[tuple[str, str], tuple[int, str]] = {}  # by topic and publisher
        self._overloaded: int | None = None  # the elapsed time at which messages were last dropped

    @property
    def _latest(self) -> int:
        """The latest stamp that is taken."""
        return self.context.time.now + self.context.timeout + LEAD

    def receive(self, message: Message) -> None:
        """Store a message's transforms."""
        context, time = self.context, self.context.time
        stalled = time.pause > _LONGEST_USUAL_PAUSE and not context.settings.use_sim_time
        static, waited = message.topic == "/tf_static", time.pause if stalled else 0
        context.buffer.add(message.data, static, time.now, self._latest, message.publisher, waited)
        if self._unread:
            self._unread.pop((message.topic, message.publisher), None)

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """Any frame may have moved, until that publisher's next message or until it is stale."""
        self.context.buffer.count_drop(reason)
        if reason == TF_OVERLOAD:  # they may have been any publisher's
            self._overloaded = self.context.time.elapsed
        else:
            self._unread[topic, publisher] = self.context.time.elapsed, reason

    def publishers_changed(self, topic: str) -> None:
        """Let the static transforms of the publishers that remain stand."""
        if topic != "/tf_static":
            return
        buffer = self.context.buffer
        living = {publisher.id for publisher in self.context.publishers[topic]}
        for key in [key for key in self._unread if key[0] == topic and key[1] not in {"", *living}]:
            del self._unread[key]
        for frame in self._static.keep_only(living):
            history, claims = buffer.frames.get(frame), self._static.claims.get(frame)
            if claims and history and history.static and frame in buffer.disputed:
                buffer.set_static(frame, [*claims.values()][-1], self.context.time.now)

    def update(self) -> None:
        """End the disputes over static frames that have been settled."""
        time, frames = self.context.time, self.context.buffer.frames
        for frame in list(self.context.buffer.disputed):
            history, claims = frames.get(frame), self._static.claims.get(frame)
            silent = history and time.now - history.arrival > self.context.timeout
            if claims and history and silent and not history.static:  # its moving rival has gone
                self.context.buffer.set_static(frame, [*claims.values()][-1], time.now)
            latched = (
                history.samples[-1] if history and history.static and history.samples else None
            )
            if latched and not self._static.find(frame, latched):
                self._settle(frame)
        for key, (lost, _) in list(self._unread.items()):
            if key[0] == "/tf" and time.elapsed - lost > self.context.timeout:
                del self._unread[key]
        if self._overloaded is not None and time.elapsed - self._overloaded > self.context.timeout:
            self._overloaded = None

    def tidy(self) -> None:
        """Forget the frames that have long been silent and that no body needs."""
        context, scene = self.context, self.context.scene
        needed = [scene.fixed_frame, *scene.link_frames.values(), *(f.name for f in scene.frames)]
        context.buffer.tidy(context.time.now - max(CACHE_TIME, context.timeout), needed)
        self._moving.tidy()
        self._holds.tidy(context.time.steady)

    def causes(self) -> list[Cause]:
        """Return a cause for each publisher whose last message was unreadable, and for overload."""
        causes = [
            Cause(Doubt.LOST, topic, f"{reason}; fix its publisher")
            for (topic, _), (_, reason) in self._unread.items()
        ]
        if self._overloaded is not None:
            fix = "publish fewer frames or less often, or remap /tf to a quieter topic"
            causes.append(Cause(Doubt.LOST, "/tf", f"{TF_OVERLOAD}; {fix}"))
        return causes

    def _inspect(
        self, frames: Sequence[str], history: History, stamp: int, sample: Sample, static: bool
    ) -> bool:
        """Look for rivals, and return whether any of the frames is latched or in dispute."""
        if static:
            self._static.claim(frames[0], sample)
            conflicts = self._with_moving(frames[0], history, sample)
        else:
            conflicts = self._moving.find(frames, history, stamp, sample, self._latest)
        claims, disputed = self._static.claims, self.context.buffer.disputed
        latched = bool(claims) and not claims.keys().isdisjoint(frames)
        if latched:
            conflicts += filter(None, (self._static.find(frame, sample) for frame in frames))
        for conflict in conflicts:
            self._dispute(conflict)
        if not disputed or static:
            return latched
        in_dispute = disputed.keys() & frames
        for frame in in_dispute:
            self._settle(frame)
        return latched or bool(in_dispute)

    def _with_moving(self, frame: str, history: History, sample: Sample) -> list[Conflict]:
        """Return the conflict of a static transform with a fresh moving one, if they have one."""
        fresh = self.context.time.now - history.arrival <= self.context.timeout
        if history.static or not history.samples or not fresh:
            return []
        return list(filter(None, [self._static.find(frame, history.samples[-1])]))

    def _dispute(self, conflict: Conflict) -> None:
        self._holds.note(conflict.frame, self.context.time, self.context.timeout)
        who = "two publishers"
        if len(conflict.publishers) > 1 and (nodes := self.context.node_names(conflict.publishers)):
            who = f"two publishers ({nodes})"
        reason = f"is given different places by {who}; stop one, or rename its frame"
        self.context.buffer.set_disputed(conflict.frame, reason)

    def _settle(self, frame: str) -> None:
        if not self._holds.is_held(frame, self.context.time.steady):
            self.context.buffer.set_disputed(frame, "")
