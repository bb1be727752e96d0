"""A few hundred of the histories that `make simulate` plays."""

import pytest

from tools.simulation.__main__ import PARTS, history, play, replay
from tools.simulation.safeguards import without


def assert_all_pass(part, seeds):
    """The first history that fails is printed."""
    outcomes, failed = play(part, seeds)
    if failed is not None:
        replay(part, failed)
    assert (failed, len(outcomes)) == (None, len(seeds))


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_never_wrongly_clear_and_soon_clear_again(first):
    assert_all_pass("tf", range(first, first + 100))


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(648, id="an unnamed rival whose deletion is the last word"),
        pytest.param(178, id="an unnamed static rival that leaves"),
        pytest.param(28769, id="a rival behind a short jump"),
        pytest.param(87637, id="a rival on both sides of a short jump's end"),
        pytest.param(56412, id="a rival of a new, fast frame"),
        pytest.param(59734, id="an unnamed rival whose last word comes as it leaves"),
        pytest.param(62349, id="a frame that flips across a stall of the node"),
    ],
)
def test_rare_histories_of_tf(seed):
    assert_all_pass("tf", [seed])


@pytest.mark.parametrize("part", [part for part in PARTS if part != "tf"])
def test_histories_of_planning_scenes_sensors_and_the_guard(part):
    if part in ("follow", "own"):
        pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed")
    assert_all_pass(part, range(5 if part == "guard" else 10))


def test_two_cameras_on_one_topic_are_told_apart_without_ids():
    assert_all_pass("sensors", [29])
    with without("sensors", "unnamed rival sensors"):
        assert play("sensors", [29])[1] == 29


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(234, id="a restarted driver that the graph lists late"),
        pytest.param(813, id="a rival's first frame"),
        pytest.param(827, id="an unnamed rival whose stamps look frozen"),
    ],
)
def test_rare_histories_of_sensors(seed):
    assert_all_pass("sensors", [seed])


def test_the_same_history_gives_the_same_verdicts():
    for seed in range(1, 9):
        first, second = [], []
        history("tf", seed, first.append).play()
        history("tf", seed, second.append).play()
        assert first == second != []


def test_a_missing_safeguard_is_noticed_and_its_history_printed(capsys):
    with without("tf", "stale frames"):
        _, failed = play("tf", range(400))
        replay("tf", failed)
    printed = capsys.readouterr().out
    assert "sent at" in printed and f"--replay {failed}" in printed
