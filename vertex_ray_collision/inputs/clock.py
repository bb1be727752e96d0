"""The node's time, and whether it can be trusted."""

from collections.abc import Iterable

from ..tf.buffer import LEAD
from ..wire.cdr import SECOND, Reader
from ..world.cause import Cause, Doubt
from ..world.changes import Change
from .messages import Loss, Message
from .source import Context, Source
from .stream import Stream

_WALL_JITTER = SECOND // 100  # between two readings of the wall clock and the steady one
_LONGEST_IN_FLIGHT = 2 * SECOND  # for a message that was sent before a jump


class ClockSource(Source):
    """Sets `context.time`, from the wall clock or, with `use_sim_time`, from /clock.

    A paused simulation keeps sending the same time, and its poses stay fresh. A /clock that falls
    silent would freeze every age just the same, so that is a cause of `unknown`.

    When the clock jumps back, however far, transforms from before that may still be on their way.
    For as long as they may be, none is taken whose stamp could be one of theirs.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(context, Stream("/clock", context.time))
        self._started = False
        self._simulated = context.settings.use_sim_time
        self._heard: int | None = None  # the steady time of the last good /clock message
        self._fault = ""
        self._jumps: list[int] = []  # the steady times of the last two jumps back

    def advance(self, wall: int, steady: int) -> None:
        """Take a new reading of the real clocks."""
        time, settings = self.context.time, self.context.settings
        time.pause = steady - time.steady if self._started else 0
        time.steady, time.timeout = steady, int(settings.tf_timeout * SECOND)
        if self._simulated != settings.use_sim_time:
            self._simulated, self._heard = not self._simulated, None
            self._jump_back(time.now)
        if not self._simulated:
            if self._started and wall < time.now + time.pause - _WALL_JITTER:
                self._jump_back(time.now + time.pause)
            time.now = wall
            time.elapsed += time.pause
        self._started = True

    def receive(self, message: Message) -> None:
        """Take the simulated time."""
        if not self._simulated:
            return
        time, now = self.context.time, Reader(message.data).time()
        if now < 0:
            self._fault = "/clock gives a negative time; fix its publisher"
            return
        if self._heard is not None:
            time.elapsed += max(now - time.now, 0)
            if now < time.now:
                self._jump_back(time.now)
        time.now, self._heard, self._fault = now, time.steady, ""

    def lose(self, loss: Loss) -> None:
        """Keep the time in doubt until the next good message."""
        self._fault = f"{loss.reason}; fix the publisher of /clock"

    def update(self) -> Iterable[Change]:
        """Note for how long /clock has been silent, and admit old stamps again after a jump."""
        time = self.context.time
        buffer = self.context.buffer
        if old := buffer.old_stamps:
            # After a long jump, the clock takes longer to reach the old stamps than they last.
            start = max(old.start, time.now + time.timeout) if time.now < old.start else old.start
            is_over = time.steady - self._jumps[-1] > _LONGEST_IN_FLIGHT
            buffer.old_stamps = range(0) if is_over else range(start, old.stop)
        time.silence = time.steady - self._heard if self._heard is not None else 0
        return ()

    def causes(self) -> list[Cause]:
        """Return why the time cannot be trusted, if it cannot."""
        time = self.context.time
        if len(self._jumps) == 2 and self._jumps[0] >= time.steady - time.timeout:
            reason = "the clock keeps jumping back; let only one simulator or bag publish /clock"
            return [Cause(Doubt.AMBIGUOUS, "clock", reason)]
        if self.context.tracker.has_jumped:
            reason = "the clock jumped back, so all moving frames were forgotten"
            return [Cause(Doubt.LOST, "clock", reason)]
        if self._simulated and self._fault:
            return [Cause(Doubt.REFUSED, "clock", self._fault)]
        if self._simulated and (self._heard is None or time.silence > time.timeout):
            reason = "use_sim_time is set and /clock is silent; start the simulator, or unset it"
            return [Cause(Doubt.STALE, "clock", reason)]
        return []

    def _jump_back(self, before: int) -> None:
        time, tracker = self.context.time, self.context.tracker
        latest = max(before + LEAD, tracker.buffer.old_stamps.stop)
        tracker.buffer.old_stamps = range(before - _LONGEST_IN_FLIGHT, latest)
        tracker.forget_motion()
        time.jumps += 1
        self._jumps = [*self._jumps[-1:], time.steady]
