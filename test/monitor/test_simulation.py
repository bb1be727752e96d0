"""A few hundred of the histories that `make simulate` plays."""

import pytest

from tools.simulation.__main__ import play, replay
from tools.simulation.run import Playback
from tools.simulation.safeguards import without
from tools.simulation.story import make_story


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_never_wrongly_clear_and_soon_clear_again(first):
    outcomes, failed = play(range(first, first + 100))
    if failed is not None:
        replay(failed)
    assert (failed, len(outcomes)) == (None, 100)


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(28769, id="a rival behind a short jump"),
        pytest.param(87637, id="a rival on both sides of a short jump's end"),
        pytest.param(56412, id="a rival of a new, fast frame"),
    ],
)
def test_rare_histories(seed):
    assert play(range(seed, seed + 1))[1] is None


def test_the_same_history_gives_the_same_verdicts():
    for seed in range(1, 9):
        first, second = [], []
        Playback(make_story(seed), first.append).play()
        Playback(make_story(seed), second.append).play()
        assert first == second != []


def test_a_missing_safeguard_is_noticed_and_its_history_printed(capsys):
    with without("stale frames"):
        _, failed = play(range(400))
        replay(failed)
    printed = capsys.readouterr().out
    assert "sent at" in printed and f"--replay {failed}" in printed
