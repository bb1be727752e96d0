"""The node's time, and whether it can be trusted."""

from ..tf.buffer import LONGEST_IN_FLIGHT
from ..wire.cdr import SECOND, Reader
from ..world.cause import Cause, Doubt
from .messages import Message
from .source import Context, Source

_WALL_JITTER = SECOND // 100  # between two readings of the wall clock and the steady one
_LONGEST_UNDER_WAY = 5 * SECOND  # for a message that was sent before a jump


class ClockSource(Source):
    """Sets `context.time`, from the wall clock or, with `use_sim_time`, from /clock.

    A paused simulation keeps sending the same time, and its poses stay fresh. A /clock that falls
    silent would freeze every age just the same, so that is a cause of `unknown`.

    Attributes:
        jumped: Whether the clock has jumped back since the monitor last reset this.
    """

    topics = ("/clock",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.jumped = False
        self._started = False
        self._simulated = context.settings.use_sim_time
        self._heard: int | None = None  # the steady time of the last good /clock message
        self._fault = ""
        self._jumps: list[int] = []  # the steady times of the last two jumps back

    def advance(self, wall: int, steady: int) -> None:
        """Take a new reading of the real clocks."""
        time = self.context.time
        time.pause = steady - time.steady if self._started else 0
        time.steady = steady
        if self._simulated != self.context.settings.use_sim_time:
            self._simulated, self._heard = not self._simulated, None
            self._jump_back(0, 0)
        if not self._simulated:
            if self._started and wall < time.now + time.pause - _WALL_JITTER:
                self._jump_back(time.now + time.pause, wall)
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
                self._jump_back(time.now, now)
        time.now, self._heard, self._fault = now, time.steady, ""

    def lose(self, topic: str, publisher: str, reason: str) -> None:
        """The time is in doubt until the next good message."""
        self._fault = f"{reason}; fix the publisher of /clock"

    def update(self) -> None:
        """Note for how long the simulated time has not been heard, and when a jump is past."""
        time = self.context.time
        since_jump = time.steady - self._jumps[-1] if self._jumps else 0
        if since_jump > LONGEST_IN_FLIGHT:
            self.context.buffer.reused_until = None
        if since_jump > _LONGEST_UNDER_WAY:
            self.context.buffer.end_jump()
        time.silence = time.steady - self._heard if self._heard is not None else 0

    def causes(self) -> list[Cause]:
        """Return why the time cannot be trusted, if it cannot."""
        since = self.context.time.steady - self.context.timeout
        if len(self._jumps) == 2 and self._jumps[0] >= since:
            reason = "the clock keeps jumping back; let only one simulator or bag publish /clock"
        elif self.jumped:
            reason = "the clock jumped back, so all moving frames were forgotten"
        elif not self._simulated:
            return []
        elif self._fault:
            reason = self._fault
        elif self._heard is None or self.context.time.silence > self.context.timeout:
            reason = "use_sim_time is set and /clock is silent; start the simulator, or unset it"
        else:
            return []
        return [Cause(Doubt.STALE, "clock", reason)]

    def _jump_back(self, time_before: int, time_after: int) -> None:
        buffer = self.context.buffer
        buffer.forget_moving(time_before)
        if 0 < time_before - time_after < LONGEST_IN_FLIGHT:
            buffer.reused_until = max(time_before, buffer.reused_until or 0)
        elif time_before - time_after >= LONGEST_IN_FLIGHT:
            buffer.reused_until = None
        self.context.time.jumps += 1
        self.jumped = True
        self._jumps = [*self._jumps[-1:], self.context.time.steady]
