"""Short runs of what `make accuracy` measures, with a camera that Embree renders."""

import pytest

pytest.importorskip("embreex")

from benchmarks import sensor_accuracy as trials
from benchmarks.camera import Camera

pytestmark = pytest.mark.usefixtures("robots")


@pytest.fixture(scope="module")
def camera():
    return Camera(320, 240)


@pytest.mark.parametrize("modelled_table", [False, True])
def test_a_moving_arm_in_an_empty_cell_raises_no_alarm(camera, modelled_table):
    assert trials.false_alarms(trials.CameraCell(camera, modelled_table), 40) == 0


def test_a_block_is_avoided_after_the_arm_has_hidden_it_for_a_minute(camera):
    assert trials.hidden_block(trials.CameraCell(camera), 60, rate=0.5) > 0.02


@pytest.mark.parametrize("modelled_table", [False, True])
def test_a_block_that_was_taken_away_is_gone_within_two_frames(camera, modelled_table):
    assert trials.frames_to_forget(trials.CameraCell(camera, modelled_table)) <= 2


@pytest.mark.parametrize("way", trials.WAYS[:2])
def test_what_moves_up_to_a_still_arm_is_reported_before_it_touches(camera, way):
    assert trials.gap_at_alarm(trials.CameraCell(camera), 0.25, way) > 0
