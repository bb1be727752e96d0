"""No command replaces a file of another kind."""

from pathlib import Path

import pytest
from support import BOX_STL, SLIDER, urdf, written

from vertex_ray_collision.cli.main import main


@pytest.mark.parametrize(
    "line",
    [
        "check arm.urdf shelf.stl --plot",
        "replay shelf.stl --plot",
        "srdf arm.urdf --samples 100 --force -o",
    ],
)
@pytest.mark.parametrize("victim", ["arm.urdf", "shelf.stl", "link.png", "arm.srdf.xacro"])
def test_a_file_of_another_kind_is_left_as_it_is(capsys, line, victim):
    pytest.importorskip("matplotlib")
    pytest.importorskip("mcap")
    written("arm.urdf", SLIDER)
    written("shelf.stl", BOX_STL.read_bytes())
    written("arm.srdf.xacro", urdf('<xacro:include filename="groups.xacro"/>'))
    Path("link.png").symlink_to("shelf.stl")
    before = Path(victim).read_bytes()
    assert main([*line.split(), victim]) == 2
    assert "replace" in capsys.readouterr().err
    assert Path(victim).read_bytes() == before


def test_a_plot_replaces_an_earlier_one():
    pytest.importorskip("matplotlib")
    written("a.png", b"\x89PNG of yesterday")
    assert main(["check", str(BOX_STL), str(BOX_STL), "--plot", "a.png"]) == 1
    assert Path("a.png").stat().st_size > 10_000
