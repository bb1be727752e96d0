"""Bounds the time that one tick spends on /tf, so that a flood cannot hold the answers up."""

from collections.abc import Callable, Iterable, Iterator

from ..wire.cdr import SECOND
from .messages import Input, Loss, Message

_OVERLOAD = (
    "transforms come faster than the node can take them, and some were dropped; publish fewer "
    "frames or less often, or remap /tf to a quieter topic"
)
TF_BUDGET = SECOND // 20  # of processor time
_BYTES_PER_READING = 40_000  # before each reading of the clock, which is a system call


def within_budget(inputs: Iterable[Input], processor_time: Callable[[], int]) -> Iterator[Input]:
    """Yield the inputs, with one Loss for the messages on /tf that there is no time left for.

    Args:
        inputs: What one tick is to take. The consumer deals with each before it asks for the next.
        processor_time: Gives the nanoseconds that this thread has run for. A busy computer does not
            use up the budget that way.
    """
    deadline, untimed, overloaded = 0, 0, False
    for item in inputs:
        if not isinstance(item, Message) or item.topic != "/tf":
            yield item
            continue
        if overloaded:
            continue
        if untimed >= _BYTES_PER_READING:
            untimed, now = 0, processor_time()
            deadline = deadline or now + TF_BUDGET
            overloaded = now > deadline
        untimed += len(item.data)
        yield Loss("/tf", _OVERLOAD) if overloaded else item
