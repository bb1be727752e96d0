"""A scene without a pair to check, or with a misspelt one, is unknown."""

from support import HERE
from support.monitor_cell import ARM, WALL, reasons

from tools.monitor_rig import MonitorRig


def chassis_cell(**parameters):
    chassis = {"box": [0.3] * 3, "frame": "base", "xyz": [-1.0, 0.0, 0.0]}
    given = {"links": {"chassis": chassis}, "obstacles": {"wall": WALL}, "fixed_frame": "world"}
    rig = MonitorRig(given | parameters)
    rig.frames = {"base": ("world", HERE)}
    return rig


def test_a_misspelt_name_that_should_be_kept_further_off_is_a_cause():
    rig = chassis_cell(pair_padding=["chasis wall 0.5"])
    assert "did you mean 'chassis'" in reasons(rig.tick())
    rig.set(pair_padding=["chassis wall 0.5", "chassis later/1 0.5", "chassis part -0.01"])
    assert rig.tick().state == "clear"


def test_a_scene_without_a_pair_is_unknown_until_something_could_be_in_it():
    rig = MonitorRig({"robot_description": ARM})
    rig.frames = {"tool": ("base", HERE)}
    assert "no pair to check; give obstacles" in reasons(rig.tick())
    rig.send_markers()  # a tracker that sees nothing
    assert rig.tick().state == "clear"


def test_a_scene_whose_pairs_are_all_ignored_is_unknown():
    rig = chassis_cell(use_robot_description=False)
    for ignored, state in (([], "clear"), (["* wall"], "unknown"), ([], "clear")):
        rig.set(ignore_pairs=ignored)
        assert rig.tick().state == state
