"""/tf and /tf_static."""

from collections.abc import Iterable

from ..errors import VertexRayError, explain
from ..tf.buffer import LEAD
from ..tf.history import CACHE_TIME, Sample
from ..tf.steps import Place
from ..tf.validation import faults_of
from ..wire.cdr import SECOND
from ..wire.transforms import Decoder
from ..world.cause import Cause, Doubt
from ..world.changes import Change
from .latched_stream import LatchedStream
from .messages import Loss, Message
from .source import Context, Source
from .stream import Stream

_LONGEST_USUAL_PAUSE = SECOND // 4  # between two deliveries of inputs


class TransformSource(Source):
    """Fills the tracker's buffer. A frame without a good pose is a cause where a body needs it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, Stream("/tf", context.time))
        self._losses: dict[str | None, tuple[int, str]] = {}  # elapsed time and reason

    def receive(self, message: Message) -> None:
        """Store a message's transforms."""
        time = self.context.time
        stalled = time.pause > _LONGEST_USUAL_PAUSE and not self.context.settings.use_sim_time
        waited = time.pause if stalled else 0
        latest = time.now + time.timeout + LEAD
        self.context.buffer.add(message.data, False, time.now, latest, message.publisher, waited)
        if self._losses:
            self._losses.pop(message.publisher, None)

    def lose(self, loss: Loss) -> None:
        """Keep TF in doubt until that publisher's next message, or for `tf_timeout`."""
        self.context.buffer.count_drop(loss.reason)
        self._losses[loss.publisher] = self.context.time.elapsed, loss.reason

    def update(self) -> Iterable[Change]:
        """Forget the losses that are older than `tf_timeout`."""
        since = self.context.time.elapsed - self.context.time.timeout
        self._losses = {key: loss for key, loss in self._losses.items() if loss[0] >= since}
        return ()

    def tidy(self) -> None:
        """Forget the frames that have long been silent and that no body needs."""
        time, scene = self.context.time, self.context.scene
        needed = [scene.fixed_frame, *scene.link_frames.values(), *(f.name for f in scene.frames)]
        self.context.buffer.tidy(time.now - max(CACHE_TIME, time.timeout), needed)

    def causes(self) -> list[Cause]:
        """Return a cause for each publisher whose last message was lost."""
        return [Cause(Doubt.LOST, "/tf", reason) for _, reason in self._losses.values()]


class StaticTransformSource(Source):
    """Takes /tf_static. Each living publisher's transform of a frame is checked, beside others'."""

    def __init__(self, context: Context) -> None:
        self._stream = LatchedStream("/tf_static", context.time)
        super().__init__(context, self._stream)
        self._decoder = Decoder()
        self._read: dict[Message, dict[str, Sample] | str] = {}  # by frame, or else the error
        self._claims: dict[str, list[Sample]] = {}  # of the standing messages, by frame
        self._listed_for: object = None
        self._loss = ""

    def receive(self, message: Message) -> None:
        """Store a message's transforms. They stay in the buffer once their publisher has gone."""
        time, tracker = self.context.time, self.context.tracker
        read = self._read[message] = self._samples(message.data)
        self._loss = ""
        if isinstance(read, str):
            tracker.buffer.count_drop(read)
            return
        for frame in read:
            if moving := self._fresh_sample(frame):
                tracker.flips.keep(frame, moving)
        tracker.buffer.add(message.data, True, time.now, time.now)
        self._listed_for = None

    def lose(self, loss: Loss) -> None:
        """Have the publishers repeat themselves."""
        self._loss = loss.reason
        self._stream.ask_again()

    def update(self) -> Iterable[Change]:
        """Tell the tracker of the frames that several publishers give a place."""
        tracker, standing = self.context.tracker, self._stream.standing
        if self._listed_for is None or list(self._read) != standing:
            self._read = {m: self._read.get(m) or self._samples(m.data) for m in standing}
            self._take_claims()
        buffer = tracker.buffer
        if self._listed_for != buffer.version:
            self._listed_for = buffer.version
            tracker.flips.latched = {
                frame: [Place.of(frame, sample) for sample in self._claims[frame]]
                for frame in self._claims.keys() & buffer.frames.keys()
                if len(self._claims[frame]) > 1 or not buffer.frames[frame].static
            }
        for frame in tracker.flips.latched:
            if not buffer.frames[frame].static and not self._fresh_sample(frame):
                buffer.set_static(frame, self._claims[frame][-1], self.context.time.now)
        return ()

    def tidy(self) -> None:
        """Forget the names of frames that have gone."""
        self._decoder.tidy(len(self._claims))

    def causes(self) -> list[Cause]:
        """Return a cause for each standing message that is unreadable."""
        errors = [read for read in (*self._read.values(), self._loss) if isinstance(read, str)]
        return [Cause(Doubt.LOST, "/tf_static", error) for error in errors if error]

    def _samples(self, data: bytes) -> dict[str, Sample] | str:
        try:
            transforms = self._decoder.decode(data)
        except VertexRayError as error:
            return f"a message could not be read ({explain(error)}); fix its publisher"
        sample, faults = Sample(transforms.names, transforms.values), faults_of(transforms)
        return {
            frame: sample
            for frame, row in sample.names.rows.items()
            if not (faults and faults[row])
        }

    def _take_claims(self) -> None:
        """List each frame's standing transforms. Once one has gone, the newest other holds."""
        buffer, before = self.context.buffer, self._claims
        self._claims, self._listed_for = {}, ()
        for read in self._read.values():
            for frame, sample in read.items() if isinstance(read, dict) else ():
                self._claims.setdefault(frame, []).append(sample)
        for frame, claims in self._claims.items():
            history = buffer.frames.get(frame)
            if len(before.get(frame, ())) > len(claims) and history and history.static:
                buffer.set_static(frame, claims[-1], self.context.time.now)

    def _fresh_sample(self, frame: str) -> Sample | None:
        """Return a frame's newest transform on /tf, unless that is stale."""
        time, history = self.context.time, self.context.buffer.frames.get(frame)
        if history is None or history.static or not history.samples:
            return None
        return history.samples[-1] if time.now - history.arrival <= time.timeout else None
