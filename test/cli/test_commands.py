"""The commands `check` and `inspect`, and what any command makes of bad input."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import BOX_STL, CASES, SLIDER, cube, joint, link, urdf
from support.programs import run_cli

PARAMETERS = """
vertex_ray_collision:
  ros__parameters:
    rate: 10
    obstacles:
      wall: {box: [0.1, 1.0, 1.0], frame: rail, xyz: [1.0, 0.0, 0.0]}
      cart: {sphere: 0.1}
"""


@pytest.fixture
def run():
    Path("slider.urdf").write_text(SLIDER)
    Path("cell.yaml").write_text(PARAMETERS)

    return lambda line: run_cli(*(BOX_STL if word == "BOX" else word for word in line.split()))


def test_two_meshes(run):
    status, out, _ = run("check BOX BOX --pose-b -3e-1 0 0")
    assert (status, out.splitlines()[:2]) == (
        0,
        ["clear", "clearance: 0.200000 m between binary.stl:a and binary.stl:b"],
    )
    for options in (
        "--pose-b 0.2 0 0 0 1.5708 0",
        "--pose-b 0.3 0 0 --scale-a 6",
        "--pose-a 0.3 0 0 --padding 0.25",
    ):
        status, out, _ = run(f"check BOX BOX {options}")
        assert (status, out.split()[:3]) == (1, ["collision", "binary.stl:a", "binary.stl:b"])


@pytest.mark.parametrize("option", ["--pose-b 1 0 0", "--scale-b 2"])
def test_an_option_for_a_mesh_that_is_not_given_is_refused(run, option):
    status, _, errors = run(f"check BOX --params cell.yaml {option}")
    assert (status, "-b for the second" in errors) == (2, True)


def test_a_robot_with_the_nodes_parameter_file(run):
    line = "check slider.urdf --params cell.yaml --frame cart 0 5 0 --json --joints"
    status, out, _ = run(f"{line} -0.5")
    result = json.loads(out)
    assert (status, result["state"], result["clearance"]["names"]) == (0, "clear", ["cube", "wall"])
    assert result["clearance"]["distance"] == pytest.approx(1.44)
    status, out, _ = run(f"{line} to_cube=0.95")
    assert (status, [c["names"] for c in json.loads(out)["contacts"]]) == (1, [["cube", "wall"]])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("check", "nothing to check"),
        ("check BOX", "no pair"),
        ("check BOX absent.stl", "does not exist"),
        (f"check BOX {CASES / 'meshes/truncated.stl'}", "ends early"),
        ("check BOX BOX --pose-a 1 2", "X Y Z"),
        ("check BOX BOX --pose-a nan 0 0", "NaN"),
        ("check slider.urdf --params cell.yaml", "--frame cart"),
        ("check slider.urdf --params cell.yaml --joints 1 2", "needs 1 values"),
        ("check slider.urdf --params cell.yaml --joints 0,5", "not a number"),
        ("check slider.urdf --params absent.yaml", "absent.yaml"),
        ("inspect cell.yaml", "<robot>"),
        ("srdf slider.urdf -o cell.yaml", "--force"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_exits_2_with_one_line(run, line, words):
    status, out, err = run(line)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert words in err


def test_the_plot_shows_colliding_bodies_and_hits(run):
    image = pytest.importorskip("matplotlib.image")
    assert run("check BOX BOX --pose-b 0.08 0.05 0.1 0.3 0 0 --plot a.png")[0] == 1
    r, g, b, _ = image.imread("a.png").reshape(-1, 4).T
    assert ((r > 0.4) & (b > 0.4) & (g < 0.2)).mean() > 0.02
    assert ((r > 0.9) & (g > 0.8) & (b < 0.2)).any()


def test_inspect_lists_the_bodies_the_skipped_pairs_and_its_doubts(run):
    visual = f'<link name="c"><visual><geometry>{cube(1)}</geometry></visual></link>'
    mesh = f'<mesh filename="{BOX_STL}" scale="1000 1000 1000"/>'
    Path("r.urdf").write_text(
        urdf(link("a", mesh), link("b", cube(1)), visual, joint("a", "b"), joint("b", "c"))
    )
    report = json.loads(run("inspect r.urdf --json")[1])
    body = report["bodies"][0]
    assert (body["source"], body["triangles"], body["solid"]) == (str(BOX_STL), 12, True)
    np.testing.assert_allclose(body["size"], [100, 200, 400], rtol=1e-6)
    reasons = {" ".join(pair["names"]): pair["reason"] for pair in report["skipped"]}
    assert reasons == {"a b": "adjacent", "a c": "only a visual", "b c": "only a visual"}
    status, out, _ = run("inspect r.urdf")
    assert status == 0
    assert all(
        words in out for words in ("a b: adjacent", "millimetres", "use_visuals", "100 x 200 x 400")
    )
