"""Prints each change of state."""


class Narrator:
    """Says nothing while the state and the pairs stay the same."""

    def __init__(self) -> None:
        self._last = ""

    def tell(self, seconds: float, state: str, details: list[str]) -> None:
        """`details` are the colliding pairs, or the reason for `unknown`."""
        line = f"{state}: {', '.join(details)}" if details else state
        if line != self._last:
            print(f"{seconds:5.1f} s  {line}", flush=True)
        self._last = line
