"""What the doctor makes of things that are slow to bring about over DDS."""

from support import HERE
from support.monitor_cell import CELL

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.answers import status
from vertex_ray_collision.answers.episodes import Episodes
from vertex_ray_collision.ros.doctor import report
from vertex_ray_collision.ros.doctor.findings import Finding, findings
from vertex_ray_collision.ros.doctor.survey import Answers, Surroundings, TopicStamps
from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.diagnostics import Entry, Level


def doubts(answers=None, **seen):
    found = findings(answers or Answers("/node", False), Surroundings(3.0, **seen))
    return [f"{it.area}: {it.text}" for it in found if it.level == Level.WARN]


def traffic(seconds, now=None):
    heard = TopicStamps()
    for stamp in seconds:
        heard.add("tag", round(stamp * SECOND), now)
    return {"/tf": heard}


def test_a_cause_that_came_and_went_counts_for_five_minutes_but_not_that_of_the_start():
    rig, episodes, answers = MonitorRig(CELL), Episodes(), Answers("/node", False)
    for is_sent in (False, True, False, True, False, True):
        rig.frames = {"tool": ("world", HERE)} if is_sent else {}
        for _ in range(10):
            verdict = rig.tick(0.1)
            answers.events.append([it.entry() for it in episodes.record(verdict, rig.now)])
    answers.status = status.entries(verdict, None)
    (doubt,) = doubts(answers, now=rig.now)
    assert doubt.startswith("TF: unknown 2 times lately: tool: frame 'tool' is stale")
    assert not doubts(answers, now=rig.now + 301 * SECOND)


def test_gaps_count_from_half_of_tf_timeout():
    assert not doubts(tf=traffic([0, 0.1, 0.3, 0.4]))
    assert "tag has gaps of 0.30 s" in doubts(tf=traffic([0, 0.1, 0.4, 0.5]))[0]
    assert "only one stamp in 3 s" in doubts(tf=traffic([7]))[0]
    assert not doubts(tf=traffic([7]), clock=[7 * SECOND] * 2)  # paused


def test_a_simulation_beside_a_node_in_real_time():
    (doubt,) = doubts(tf=traffic([7, 7.1], now=10**18), clock=[7 * SECOND, 8 * SECOND])
    assert doubt.endswith("set use_sim_time to true")


def test_a_poor_fit_and_frames_that_flip():
    values = {"eye_fit_mm": "17.0", "eye_fit": "poor", "flipping_frames": "base"}
    answers = Answers("/node", False, {"sensors.eye.topic": "/points"})
    answers.health = Entry(Level.OK, "/node", "checking", values)
    flips, fit = doubts(answers)
    assert flips.startswith("TF: base flips")
    assert fit.startswith("sensor 'eye': its points on /points lie 17.0 mm from the robot")


def test_a_node_that_is_listed_but_silent_is_a_fault():
    first = findings(Answers("/node", True), Surroundings())[0]
    assert (first.level, "does not answer" in first.text) == (Level.ERROR, True)


def test_many_faults_fit_on_a_screen_and_names_stay_text():
    found = [Finding("TF", Level.OK, "well"), *[Finding("TF", Level.ERROR, "a\x1b[2Jb")] * 50]
    assert list(report.lines(found)) == [*["FAULT  TF  a\\x1b[2Jb"] * 2, " " * 11 + "and 48 more"]
