"""How the node itself is doing, for /diagnostics."""

from ..inputs.source import Context
from ..scene.snapshot import Snapshot
from ..wire.diagnostics import Entry, Level
from ..world.cause import Cause
from .fits import fit_values
from .verdict import Verdict


class Health:
    """Is told of every tick, and asked about once a second."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._durations: list[float] = []
        self._overruns = 0
        self._causes: list[Cause] = []
        self._scene: Snapshot | None = None

    def record(self, verdict: Verdict, seconds: float) -> None:
        """Take one tick and how long it took."""
        self._durations.append(seconds)
        self._overruns += seconds * self._context.settings.rate > 1
        self._causes, self._scene = verdict.causes, verdict.snapshot

    def entry(self, name: str, elapsed: float) -> Entry:
        """Return the figures for the `elapsed` seconds since the last call."""
        rate, buffer = self._context.settings.rate, self._context.buffer
        achieved, durations = len(self._durations) / elapsed, self._durations or [0.0]
        self._durations = []
        values = {
            "achieved_rate": f"{achieved:.1f}",
            "rate": f"{rate:g}",
            "check_time_mean_ms": f"{1e3 * sum(durations) / len(durations):.3f}",
            "check_time_max_ms": f"{1e3 * max(durations):.3f}",
            "overruns": self._overruns,
            "stale_frames": " ".join(cause.frame for cause in self._causes if cause.frame),
            "flipping_frames": " ".join(sorted(buffer.disputed)),
            "dropped_transforms": buffer.dropped,
            "last_dropped": buffer.last_drop,
            **(fit_values(self._scene) if self._scene else {}),
        }
        if self._causes:
            return Entry(Level.ERROR, name, str(self._causes[0]), values)
        if achieved < 0.9 * rate - 1 / elapsed:
            return Entry(Level.WARN, name, "running slowly; lower rate or simplify meshes", values)
        return Entry(Level.OK, name, "checking", values)
