"""All the node's threads. They start and stop here, and nowhere else.

The ticker owns the monitor and the subscriptions, and publishes the boolean. The guard's thread
owns the guard and its topics. Each worker does one kind of slow work, and is named after it.

rclpy's executor is the caller's thread. To change parameters or take the scene for a request, it
borrows the monitor by holding `lock`. All else that passes between threads is immutable.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

_SHORTEST_PAUSE = 0.0002  # seconds; even when late, since others need the lock too
_LONGEST_PAUSE = 0.1  # between ticks that are further apart, the inputs are still taken


class Loader(ThreadPoolExecutor):
    """Calls `on_done` once the result of a job can be taken."""

    on_done: Callable[[], None] | None = None

    def submit(self, job: Any, /, *arguments: Any, **options: Any) -> Future[Any]:
        """As any executor's."""
        future = super().submit(job, *arguments, **options)
        if on_done := self.on_done:
            future.add_done_callback(lambda _: on_done())
        return future


class Threads:
    """The ticker and the workers. A worker's thread starts with its first job."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.stopping = threading.Event()
        self.loader = Loader(2, "loader")
        self._workers: list[ThreadPoolExecutor] = [self.loader]
        self._ticker: threading.Thread | None = None
        self._guard: threading.Thread | None = None
        self.bodies = self._worker("bodies")
        self.status = self._worker("status", 2)
        self.events = self._worker("events")
        self.display = self._worker("display")
        self.requests = self._worker("requests")
        self.log = self._worker("log")

    def start_ticker(
        self,
        tick: Callable[[], None],
        poll: Callable[[], None],
        rate: Callable[[], float],
        pause: Callable[[float], bool | None],
    ) -> None:
        """Call `tick` at the given rate, and `poll` in long pauses or if `pause` returns true.

        Those two run under `lock`, and none may raise. An rclpy timer would cost half as much again
        as a tick, and would queue behind every other callback. The time is steady, so ticks go on
        while a simulation stands.
        """
        self._ticker = threading.Thread(
            target=self._run, args=(tick, poll, rate, pause), name="ticker", daemon=True
        )
        self._ticker.start()

    def start_guard(self, run: Callable[[threading.Event], None]) -> None:
        """Call `run` once, without any lock. It is given `stopping`, and returns after that."""
        self._guard = threading.Thread(target=run, args=(self.stopping,), name="guard", daemon=True)
        self._guard.start()

    def stop(self) -> None:
        """Return once the guard has braked and the last tick has ended. Queued jobs are dropped."""
        self.stopping.set()
        for thread in filter(None, (self._guard, self._ticker)):
            thread.join()
        for worker in self._workers:
            worker.shutdown(wait=False, cancel_futures=True)

    def _worker(self, name: str, threads: int = 1) -> ThreadPoolExecutor:
        self._workers.append(ThreadPoolExecutor(threads, name))
        return self._workers[-1]

    def _run(
        self,
        tick: Callable[[], None],
        poll: Callable[[], None],
        rate: Callable[[], float],
        pause: Callable[[float], bool | None],
    ) -> None:
        last = time.monotonic() - 1 / rate()
        while not self.stopping.is_set():
            period = 1 / rate()
            left = last + period - time.monotonic()
            is_early = pause(min(max(left, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            with self.lock:
                if left > _LONGEST_PAUSE or (is_early and time.monotonic() < last + period):
                    poll()
                else:
                    # Late ticks do not pile up.
                    last = max(last + period, time.monotonic() - period)
                    tick()
            if is_early:
                time.sleep(_SHORTEST_PAUSE)


def wait_for_others(seconds: float) -> bool:
    """Return whether all other threads of the process have ended within that time."""
    deadline = time.monotonic() + seconds
    others = [
        thread for thread in threading.enumerate() if thread is not threading.current_thread()
    ]
    for thread in others:
        thread.join(max(deadline - time.monotonic(), 0))
    return not any(thread.is_alive() for thread in others)
