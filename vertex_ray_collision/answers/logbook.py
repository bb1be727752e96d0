"""What is worth logging: collisions, causes of `unknown`, and an introduction to each robot."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..errors import listed
from ..inputs.source import Context
from ..inputs.stream import Stream
from ..scene.body import Role
from ..scene.snapshot import Snapshot
from ..tf.lookup import Lookup
from ..wire.cdr import SECOND
from ..world.cause import Cause
from ..world.framed_scene import framed
from .episodes import Episode, Episodes
from .fits import FitLog
from .verdict import UNKNOWN, Verdict

_REPEAT = 10 * SECOND  # between lines about the same thing
_MOST_CAUSES = 3
_LINE_LENGTH = 700  # characters, which fit into a line of the log at four bytes each
_MOST_UNTOLD = 100_000  # different pairs; the collisions of further ones are only counted


class Logbook:
    """Is told of every tick, and asked about once a second."""

    def __init__(self, context: Context, streams: Iterable[Stream]) -> None:
        self._context, self._streams = context, streams
        self._causes: list[Cause] = []
        self._episodes = Episodes()
        self._untold = Counter[str]()  # the collisions that no line has told of yet, by pair
        self._to_introduce: Verdict | None = None  # the first of a robot with nothing missing
        self._introduced: object = False
        self._logged: dict[object, int] = {}  # the steady time, by what the line was about
        self._drops_logged = 0
        self._fits = FitLog()
        self._scene: Snapshot | None = None  # of the last tick

    def record(self, verdict: Verdict) -> Sequence[Episode]:
        """Take one tick, and return the episodes that end or start with it."""
        self._causes = verdict.causes
        changed = self._episodes.record(verdict, self._context.time.now)
        for about, _, end in changed:
            if end is None and not isinstance(about, Cause):
                pair = " with ".join(about)
                has_room = pair in self._untold or len(self._untold) < _MOST_UNTOLD
                self._untold[pair if has_room else "further pairs"] += 1
        snapshot = self._scene = verdict.snapshot
        if snapshot and not verdict.causes and snapshot.robot is not self._introduced:
            self._introduced, self._to_introduce = snapshot.robot, verdict
        return changed

    def lines(self) -> Iterator[tuple[bool, str]]:
        """Yield the new lines, each with whether it is a warning.

        The caller may stop at any line. The collisions that are left then come the next time.
        """
        now, buffer = self._context.time.steady, self._context.buffer
        self._logged = {about: at for about, at in self._logged.items() if now - at < _REPEAT}
        if (first := self._to_introduce) and first.snapshot:
            self._to_introduce = None
            yield from self._introduction(first, first.snapshot)
        for cause in self._causes[:_MOST_CAUSES]:
            if self._is_due(cause.reason):
                yield True, f"{UNKNOWN}: {cause}"
        if scene := self._scene:
            yield from self._fits.lines(scene, now)
        for stream in self._streams:
            if (mismatch := stream.mismatch) and self._is_due((stream, mismatch)):
                yield True, f"{stream.topic}: {mismatch}"
        if buffer.disputed and self._is_due("disputed"):
            frames = listed(sorted(buffer.disputed))
            yield (
                True,
                f"TF gives {frames} several places, so each is checked; look for two publishers",
            )
        if buffer.dropped > self._drops_logged and self._is_due("dropped"):
            self._drops_logged = buffer.dropped
            yield True, f"dropped from TF: {buffer.last_drop}"
        for line in self.collision_lines():
            yield True, line
        lasting = (e.about for e in self._episodes.open if not isinstance(e.about, Cause))
        if pairs := [pair for pair in map(" with ".join, lasting) if self._is_due(pair)]:
            yield True, f"still in collision: {listed(pairs)}"

    def collision_lines(self) -> Iterator[str]:
        """Yield lines that tell of every collision that has started since the last of them."""
        line: list[str] = []
        length = 0
        for pair in list(self._untold):
            if line and length + len(pair) > _LINE_LENGTH:
                yield f"collision: {', '.join(line)}"
                line, length = [], 0
            count = self._untold.pop(pair)
            self._logged[pair] = self._context.time.steady
            line.append(pair if count == 1 else f"{pair} ({count} times)")
            length += len(line[-1]) + len(", ")
        if line:
            yield f"collision: {', '.join(line)}"

    def _is_due(self, about: object) -> bool:
        due = about not in self._logged
        self._logged.setdefault(about, self._context.time.steady)
        return due

    def _introduction(self, verdict: Verdict, snapshot: Snapshot) -> Iterator[tuple[bool, str]]:
        bodies = f"{len(snapshot.table)} bodies in frame '{verdict.frame}'"
        yield False, f"checking {snapshot.pair_count} pairs of {bodies}"
        rigid = [pair for pair in verdict.colliding_pairs if self._is_rigid(snapshot, pair)]
        if quoted := ", ".join(f'"{a} {b}"' for a, b in rigid):
            fix = f"If they touch by design, set ignore_pairs: [{quoted}]"
            yield True, f"these pairs collide at start-up, and cannot move apart. {fix}"
        if movable := [pair for pair in verdict.colliding_pairs if pair not in rigid]:
            of_links = any(_is_for_srdf(snapshot, pair) for pair in movable)
            fix = "; for links that always touch, run `vertex-ray-collision srdf`" * of_links
            yield True, f"{listed(map(' and '.join, movable))} collide at start-up{fix}"
        for parameter, names in self._context.settings.unmatched_names(snapshot.table).items():
            if unmatched := listed(sorted(names)):
                yield True, f"{parameter}: no body matches {unmatched} so far; check the spelling"

    def _is_rigid(self, snapshot: Snapshot, pair: tuple[str, str]) -> bool:
        """Return whether only static transforms, or fixed joints, lie between two bodies."""
        context = self._context
        first, second = (framed(snapshot.body(name)).frame for name in pair)
        if snapshot.robot:
            mounts = snapshot.robot.kinematics.mounts
            by_frame = {f: mounts[link].frame for link, f in context.scene.link_frames.items()}
            if first in by_frame and by_frame[first] == by_frame.get(second):
                return True
        located = Lookup(context.buffer, first, [second]).locate(
            context.time.now, context.time.timeout
        )
        return not located.failures and located.stamp is None


def _is_for_srdf(snapshot: Snapshot, pair: tuple[str, str]) -> bool:
    parts = {snapshot.robot.part_of(name) for name in pair} if snapshot.robot else {""}
    return snapshot.body(pair[1]).role is Role.LINK and len(parts) == 1
