"""How long a stream of messages may be silent."""

import numpy as np
import pytest

from vertex_ray_collision.control.cadence import Cadence


@pytest.mark.parametrize("period", [0.15, 0.3, 0.45])
@pytest.mark.parametrize("share", [0.01, 0.2, 0.45])
def test_no_pause_between_regular_bunches_is_too_long(period, share):
    cadence = Cadence(None)
    for bunch in range(10):
        assert bunch < 2 or bunch * period - cadence.last < cadence.timeout
        for time in (bunch + np.linspace(0, share, 30)) * period:
            cadence.note(time)


def test_a_single_pause_is_soon_forgotten():
    cadence = Cadence(None)
    for time in [*np.arange(0, 1, 0.01), *np.arange(1.2, 1.45, 0.01)]:
        cadence.note(time)
    assert cadence.timeout == 0.1
