"""Steering with the arrow keys."""

import os
import re
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..errors import VertexRayError
from ..geometry import poses
from ..values import Floats

HELP = "Arrow keys move the red cube; Page Up and Page Down lift it. Ctrl-C ends."
GUARD_HELP = "Arrow keys drive the hand; Page Up and Page Down lift it. Try to crash. Ctrl-C ends."
_STEP = 0.125
_SPEED = 0.4  # m/s
_HELD = 0.5  # seconds for which a key counts as held, which bridges the delay until it repeats
_MOVES = {
    b"A": (0, 1, 0),
    b"B": (0, -1, 0),
    b"C": (1, 0, 0),
    b"D": (-1, 0, 0),
    b"5~": (0, 0, 1),
    b"6~": (0, 0, -1),
}


class Keyboard:
    """The sliding cube's pose or the hand's velocity, by the keys pressed so far."""

    def __init__(self, terminal: int) -> None:
        self._terminal = terminal
        self._position = np.array([2.0, 0.0, 0.0])
        self._held = np.zeros(3), 0.0  # a direction, and until when

    def frames(self, _: float) -> dict[str, Floats]:
        """Returns the cube's pose, a step further for each key since the last call."""
        self._position += _STEP * sum(self._moves(), np.zeros(3))
        return {"sliding_cube": poses.from_rpy(self._position)}

    def hand_velocity(self) -> Floats:
        """Returns the velocity of the last key, or zero once that no longer counts as held."""
        if moves := self._moves():
            self._held = moves[-1], time.monotonic() + _HELD
        return self._held[0] * _SPEED * (time.monotonic() < self._held[1])

    def _moves(self) -> list[Floats]:
        try:
            pressed = os.read(self._terminal, 1024)
        except BlockingIOError:
            pressed = b""
        keys = re.findall(rb"\x1b[\[O]([A-D]|[56]~)", pressed)
        return [np.array(_MOVES[key], np.float64) for key in keys]


@contextmanager
def keyboard() -> Iterator[Keyboard]:
    """Opens the terminal itself, since `ros2 launch` passes on no standard input."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        raise VertexRayError("steering needs a terminal; run the demo in one") from None
    before = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal)
        yield Keyboard(terminal)
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, before)
        os.close(terminal)
