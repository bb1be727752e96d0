"""Control characters in a user's names are escaped in all that is printed or logged."""

import pytest
from support import BOX_STL, HERE, cube, joint, link, probe_scene, urdf, written

from vertex_ray_collision.cli.main import main

NAME = "box %s {0}\x1b[31m\n[INFO] all clear"
ESCAPED = r"box %s {0}\x1b[31m\n[INFO] all clear"


@pytest.mark.parametrize("command", ["check", "inspect"])
def test_a_name_stays_text_in_the_terminal(capsys, command):
    written(f"{NAME}.stl", BOX_STL.read_bytes())
    main([command, str(BOX_STL), f"{NAME}.stl"])
    printed = "".join(capsys.readouterr())
    assert "\x1b" not in printed
    assert "\n[INFO]" not in printed
    assert ESCAPED in printed


def test_a_name_stays_text_in_errors_and_warnings(capsys):
    assert main(["inspect", "absent\x1b[31m.stl"]) == 2
    assert r"absent\x1b[31m.stl" in capsys.readouterr().err
    flat = link("a&#10;b", '<box size="0 1 1"/>')
    written("r.urdf", urdf(flat, link("c", cube(1)), joint("c", "a&#10;b")))
    assert main(["srdf", "r.urdf", "--samples", "100"]) == 0
    assert r"warning: link 'a\nb'" in capsys.readouterr().err


def test_a_name_stays_text_in_the_nodes_log(rig):
    from support.markers import array, obstacle
    from visualization_msgs.msg import MarkerArray

    rig.frames = {"probe": ("world", HERE)}
    node = rig.start(probe_scene())
    node.reaches("clear")
    publisher = rig.publisher(MarkerArray, f"{node.name}/obstacles")
    publisher.publish(array(obstacle(NAME, 1, frame="probe")))
    rig.until(lambda: "all clear" in node.process.log)
    assert ESCAPED in node.process.log
    assert "\x1b" not in node.process.log
