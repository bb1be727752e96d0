"""Verdicts and distances of real robots, against Coal."""

import pytest


def test_near_contact_pairs_of_real_links(robots, instruction_set):
    pytest.importorskip("coal")
    from benchmarks import pair_accuracy as accuracy

    counts, worst = accuracy.measure(700, seed=len(instruction_set))
    assert counts["complete crossing"] == counts["crossing"] > 200
    assert counts["complete contained"] == counts["contained"]
    assert counts["complete apart"] == 0 < counts["apart"]
    assert worst <= accuracy.BAND


@pytest.mark.parametrize("name", ["Panda", "Talos", "Go1"])
def test_whole_scenes_have_the_colliding_pairs_that_pinocchio_finds(name, robots):
    for peer in ("coal", "fcl", "pinocchio"):
        pytest.importorskip(peer)
    from benchmarks import speed

    work = speed.workload.make(name, 100)
    assert speed.compare_verdicts(work, speed.Pinocchio(work))["agreed"] > 50
