"""A status that reuses earlier figures, against one that is measured from scratch."""

import numpy as np
from support import at
from support.monitor_cell import clear_cell

from vertex_ray_collision.answers import status
from vertex_ray_collision.wire import diagnostics

BEADS = {f"bead{i}": {"box": 0.01} for i in range(4)}


def statuses(places):
    """Yield each tick's verdict at 100 Hz, its entries as sent, and entries made from scratch."""
    frames = {name: ("world", at(0, 0.03 * i)) for i, name in enumerate(BEADS)}
    rig, last = clear_cell(frames, links=BEADS), None
    encoder = diagnostics.EntryEncoder("node")
    for place in places:
        rig.frames = {name: ("world", at(*xyz)) for name, xyz in zip(BEADS, place, strict=True)}
        verdict = rig.tick(0.01)
        last = status.measure(verdict, 0.1, status.NEAR_PAIRS, last, rig.steady)
        sent = encoder.encode(verdict.stamp, "world", status.entries(verdict, last))
        fresh = status.entries(verdict, status.measure(verdict, 0.1, status.NEAR_PAIRS))
        exact = diagnostics.encode(verdict.stamp, "world", "node", fresh)
        yield verdict, list(diagnostics.decode(sent)), list(diagnostics.decode(exact))


def swaying(ticks):
    """The beads pass through each other and into the wall, and come clear of both."""
    phases = np.random.default_rng(0).uniform(0, 6, (4, 3))
    middles = [[0.98, 0.02 * i, 0] for i in range(4)]
    return [middles + np.sin(phases + tick / 25) * [0.017, 0.012, 0.003] for tick in range(ticks)]


def test_every_figure_is_of_its_status_or_says_of_which_recent_one():
    by_time, seen = {}, set()
    for verdict, sent, exact in statuses(swaying(320)):
        by_time[f"{verdict.stamp / 1e9:.6f}"] = now = {entry.name: entry for entry in exact}
        colliding = [[it.name for it in own if it.message == "collision"] for own in (sent, exact)]
        assert colliding[0] == colliding[1]
        assert sent[0].values["clearance"] == exact[0].values["clearance"]
        if verdict.state == "clear":
            assert sent[:2] == exact[:2]
        for entry in sent:
            time = entry.values.pop("measured", None)
            seen.add((entry.message, time is None))
            assert time is None or 0 < verdict.stamp / 1e9 - float(time) < 0.1
            true = (now if time is None else by_time[time])[entry.name]
            figures = {"signed_distance", "obstacle_clearance"} & entry.values.keys()
            assert all(entry.values[key] == true.values[key] for key in figures)
    assert seen >= {(kind, is_new) for kind in ("near", "collision") for is_new in (True, False)}


def test_the_figures_of_a_robot_that_has_stopped_become_its_own():
    places = swaying(100)
    for stop in range(10, 100, 13):
        *_, (_, sent, exact) = statuses(places[stop - 5 : stop] + [places[stop]] * 12)
        assert sent == exact
