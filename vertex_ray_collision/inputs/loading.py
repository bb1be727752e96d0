"""Something that is built beside the ticks, while its last version stays in use."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

from ..errors import explain
from ..world.time import Time

T = TypeVar("T")


class Loading(Generic[T]):
    """Builds one version at a time, and of those that were asked for meanwhile only the newest.

    So versions that come faster than they can be built still get through, one after another.

    Attributes:
        error: Why the newest version could not be built, until another one is.
    """

    def __init__(self, loader: Executor, time: Time) -> None:
        self.error = ""
        self._loader, self._time = loader, time
        # Each with the steady time at which the version before it went out of date.
        self._running: tuple[Future[T], int] | None = None
        self._waiting: tuple[Callable[[], T], int] | None = None

    @property
    def is_busy(self) -> bool:
        """Whether a version is on its way."""
        return self._running is not None

    @property
    def delay(self) -> int:
        """For how many nanoseconds the version in use has been out of date."""
        return self._time.steady - self._running[1] if self._running else 0

    def request(self, build: Callable[[], T]) -> None:
        """Have a new version built. `build` runs in another thread."""
        if self._running is None:
            self._running = self._loader.submit(build), self._time.steady
        else:
            self._waiting = build, self._waiting[1] if self._waiting else self._time.steady

    def cancel(self) -> None:
        """Drop all versions that are on their way, and the error."""
        if self._running:
            self._running[0].cancel()
        self._running, self._waiting, self.error = None, None, ""

    def take(self) -> T | None:
        """Return a version that has just been finished, if there is one."""
        if self._running is None or not self._running[0].done():
            return None
        (job, _), self._running = self._running, None
        if self._waiting:
            (build, since), self._waiting = self._waiting, None
            self._running = self._loader.submit(build), since
        error = job.exception()
        self.error = explain(error) if error else ""
        return None if error else job.result()
