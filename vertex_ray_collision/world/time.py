"""The clocks by which the state of the world ages."""

from dataclasses import dataclass


@dataclass(slots=True)
class Time:
    """The monitor's clocks, in nanoseconds, as of the last inputs.

    Attributes:
        now: The node's time, which stamps are in. It may be simulated, stand still and jump.
        elapsed: Runs as `now` does, but never jumps back.
        steady: Real time, which neither stands still nor jumps.
        pause: The steady time between the last two deliveries of inputs.
        silence: The steady time since simulated time was last heard. `now` may be that far behind.
        jumps: How often `now` has jumped back.
        timeout: The parameter `tf_timeout`.
    """

    now: int = 0
    elapsed: int = 0
    steady: int = 0
    pause: int = 0
    silence: int = 0
    jumps: int = 0
    timeout: int = 0

    @property
    def longest_age(self) -> int:
        """How old by the node's time a pose may be and still be fresh."""
        return max(self.timeout - self.silence, 0)
