"""Calls a function at a fixed rate, in a thread of its own.

An rclpy timer would cost half as much again as the tick itself, and would queue behind every other
callback. The time is steady, so that the node still answers while a simulated clock stands.
"""

import threading
import time
from collections.abc import Callable

_SHORTEST_PAUSE = 0.0002  # seconds; even when late, since others need the lock too
_LONGEST_PAUSE = 0.1  # between ticks that are further apart, `idle` is called


class Ticker:
    """Holds `lock` during each call. `rate` is asked again and again, so it may change."""

    def __init__(
        self, tick: Callable[[], None], idle: Callable[[], None], rate: Callable[[], float]
    ) -> None:
        self.lock = threading.Lock()
        self._tick, self._idle, self._rate = tick, idle, rate
        self._stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name="ticker", daemon=True)

    def stop(self) -> None:
        """Returns once the last call has ended."""
        self._stopping.set()
        self.thread.join()

    def _run(self) -> None:
        last = time.monotonic() - 1 / self._rate()
        while not self._stopping.is_set():
            period = 1 / self._rate()
            left = last + period - time.monotonic()
            time.sleep(min(max(left, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            with self.lock:
                if left > _LONGEST_PAUSE:
                    self._idle()
                else:
                    # Late ticks do not pile up.
                    last = max(last + period, time.monotonic() - period)
                    self._tick()
