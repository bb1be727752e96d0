"""A link whose mesh stands open is a surface, and its user is told."""

import pytest
from support import at, box, link, urdf, written

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError, VertexRayWarning
from vertex_ray_collision.cli.main import main


def urdf_with(faces):
    """A URDF whose one link has these of a cube's faces."""
    vertices, all_faces = box(0.2)
    lines = ["v {} {} {}".format(*vertex) for vertex in vertices]
    lines += ["f {} {} {}".format(*face + 1) for face in all_faces[faces]]
    written("shell.obj", "\n".join(lines))
    return written("robot.urdf", urdf(link("torso", '<mesh filename="shell.obj"/>')))


def holds_a_ball(robot):
    scene = Scene(robot)
    scene.add("ball", Mesh.sphere(0.01), at())
    return scene.check().colliding


def test_an_open_link_gets_a_warning_and_can_be_closed(capsys):
    path = urdf_with(slice(10))
    with pytest.warns(VertexRayWarning, match="link 'torso': shell.obj has a wide opening"):
        assert not holds_a_ball(Robot.load(path))
    main(["inspect", str(path)])
    assert "wide opening" in capsys.readouterr().out
    closed = Robot.load(path, solid_links=["torso"])
    assert holds_a_ball(closed)
    assert not closed.warnings
    with pytest.raises(VertexRayError, match="torso"):
        Robot.load(path, solid_links=["tors"])


@pytest.mark.parametrize("faces", [slice(2), slice(12)])
def test_a_flat_or_a_closed_link_gets_no_warning(faces):
    assert not Robot.load(urdf_with(faces)).warnings
