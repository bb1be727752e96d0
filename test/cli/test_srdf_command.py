"""The pairs that the command `srdf` disables."""

from pathlib import Path

import pytest
from support import cube, joint, link, urdf
from support.programs import run_cli

from vertex_ray_collision import Robot, Scene


def run(line):
    return run_cli(*line.split())


def test_srdf_disables_adjacent_always_and_on_request_never():
    links = [
        link("a", cube(1)),
        link("b", cube(0.1)),
        link("c", cube(0.1)),
        link("d", (cube(0.1), "9 0 0")),
    ]
    Path("r.urdf").write_text(urdf(*links, joint("a", "b"), joint("b", "c"), joint("c", "d")))
    robot = Robot.load("r.urdf", run("srdf r.urdf --samples 200")[1])
    assert robot.semantics.disabled == {("a", "b"), ("b", "c"), ("c", "d"), ("a", "c")}
    assert Scene(Robot.load("r.urdf", run("srdf r.urdf --samples 200 --never")[1])).pairs == []


def test_srdf_disables_a_pair_that_collides_only_at_rest_on_request_only():
    links = [link("a", (cube(0.1), "1 0 0")), link("b", cube(0.1)), link("c", (cube(0.1), "1 0 0"))]
    Path("r.urdf").write_text(urdf(*links, joint("a", "b"), joint("b", "c")))
    _, default, errors = run("srdf r.urdf --samples 200")
    assert Scene(Robot.load("r.urdf", default)).pairs == [("a", "c")]
    assert "of the samples): still checked" in errors
    assert 'link2="c" reason="Default"' in run("srdf r.urdf --samples 200 --no-keep-default")[1]
    kept = run("srdf r.urdf --samples 200 --keep-default --never")[1]
    assert Scene(Robot.load("r.urdf", kept)).pairs == [("a", "c")]


def test_the_srdf_for_talos_clears_its_neutral_pose_and_pinocchio_reads_it(robots):
    pin = pytest.importorskip("pinocchio")
    path = robots.URDFS["Talos"]
    assert Scene(robots.load("Talos")).check().colliding
    options = "-o talos.srdf --no-keep-default"
    status, _, err = run(f"srdf {path} --package-path {robots.SHARE} {options}")
    assert (status, "  arm_left_7_link leg_left_3_link (" in err) == (0, True)
    scene = Scene(robots.load_quietly(path, "talos.srdf"))
    assert not scene.check().contacts
    assert len(scene.pairs) > 1000

    model = pin.buildModelFromUrdf(str(path))
    geometry = pin.buildGeomFromUrdf(
        model, str(path), pin.COLLISION, package_dirs=[str(robots.SHARE)]
    )
    geometry.addAllCollisionPairs()
    pin.removeCollisionPairs(model, geometry, "talos.srdf")
    state = pin.GeometryData(geometry)
    assert not pin.computeCollisions(model, model.createData(), geometry, state, pin.neutral(model))
