"""Finds the recorded poses that no tick checks, because their frame already has a newer one."""

from bisect import bisect_left
from collections.abc import Iterable

from ..errors import VertexRayError, listed
from ..inputs.messages import Message
from ..inputs.source import Context
from ..tf.conflicts import differences
from ..tf.history import History, Sample
from ..wire.cdr import SECOND
from ..wire.transforms import Decoder
from ..world.cause import Cause, Doubt

_USUAL_DISORDER = SECOND // 10  # as between two publishers that agree
_LONGEST_DETOUR = 0.004  # metres, through a late pose, of the way between the checked ones
_REASON = "their stamps went back, so these poses were not checked; look at the robot's clock"


class Disorder:
    """A live node may keep an old pose for `tf_timeout`. In a replay that would hide a touch."""

    def __init__(self, context: Context) -> None:
        self._context, self._decoder = context, Decoder()
        self._newest = 0  # of all stamps
        self._behind: dict[str, int] = {}  # the steady time of each frame's last such transform
        self._late: dict[str, dict[int, None]] = {}  # the stamps of its recent ones

    def causes(self, delivered: Iterable[Message]) -> list[Cause]:
        """Take the messages that the monitor has just had, and return the cause if there is one."""
        for message in delivered:
            if message.topic == "/tf":
                self._hear(message.data)
        if not self._behind:
            return []
        since = self._context.time.steady - self._context.timeout
        self._behind = {frame: at for frame, at in self._behind.items() if at >= since}
        frames = sorted(self._behind.keys() & self._needed_frames())
        return (
            [Cause(Doubt.AMBIGUOUS, f"transforms of {listed(frames, 3)}", _REASON)]
            if frames
            else []
        )

    def _hear(self, data: bytes) -> None:
        try:
            names, stamps, *_ = self._decoder.decode(data)
        except VertexRayError:  # the monitor reports it
            return
        self._newest = max([self._newest, *stamps])
        if not self._behind and min(stamps, default=self._newest) >= self._newest:
            return
        for frame, stamp in zip(names.children, stamps, strict=True):
            if self._hides_pose(frame, stamp):
                self._behind[frame] = self._context.time.steady
            else:
                self._behind.pop(frame, None)

    def _hides_pose(self, frame: str, stamp: int) -> bool:
        """Return whether a transform came too late for a tick, and may have touched something."""
        history = self._context.buffer.frames.get(frame)
        if not (history and history.stamps) or (lag := history.stamps[-1] - stamp) <= 0:
            return False
        if frame in self._behind or lag > _USUAL_DISORDER:
            return True
        row = bisect_left(history.stamps, stamp)
        if history.stamps[row] != stamp:  # it was dropped, which the monitor reports
            return False
        late = history.samples[row]
        before, after = self._checked_neighbours(frame, history, row)
        there, back, direct = (
            differences([frame], a, b)[0]
            for a, b in ((before, late), (late, after), (before, after))
        )
        return bool(there + back - direct > _LONGEST_DETOUR)

    def _checked_neighbours(self, frame: str, history: History, row: int) -> tuple[Sample, Sample]:
        """Note a sample as late, and return the nearest ones on each side that were not."""
        stamps, late = history.stamps, self._late.setdefault(frame, {})
        late[stamps[row]] = None
        while (oldest := next(iter(late))) < stamps[row] - SECOND:
            del late[oldest]
        after = next((i for i in range(row, len(stamps)) if stamps[i] not in late), -1)
        before = next((i for i in range(row, -1, -1) if stamps[i] not in late), after)
        return history.samples[before], history.samples[after]

    def _needed_frames(self) -> set[str]:
        """Return the frames whose transforms lie between some body and the fixed frame."""
        scene, buffer = self._context.scene, self._context.buffer
        above_fixed = set(buffer.ancestry(scene.fixed_frame))
        paths = (above_fixed ^ set(buffer.ancestry(frame.name)) for frame in scene.frames)
        return set[str]().union(*paths)
