"""Prints each change of state."""

from ..control.safety_filter import Step


class Narrator:
    """Prints a line whenever the state or its details change."""

    def __init__(self) -> None:
        self._last = ""

    def tell(self, seconds: float, state: str, details: list[str]) -> None:
        """Takes a state. `details` are the colliding pairs, or the reason for `unknown`."""
        line = f"{state}: {', '.join(details)}" if details else state
        if line != self._last:
            print(f"{seconds:5.1f} s  {line}", flush=True)
        self._last = line

    def tell_step(self, seconds: float, step: Step) -> None:
        """Tells which pairs hold a guard back. The joints' own limits count as free."""
        pairs = sorted(" ".join(pair) for pair in step.names)
        self.tell(seconds, step.state if pairs else "free", pairs)
