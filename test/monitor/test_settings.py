"""Parameters and parameter files; they need no ROS."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import ROOT, SLIDER

from vertex_ray_collision import VertexRayError
from vertex_ray_collision.inputs.configured import load_scene
from vertex_ray_collision.settings import bodies, params_file
from vertex_ray_collision.settings import parameters as settings


def read(text, node="/vertex_ray_collision"):
    Path("p.yaml").write_text(text)
    return params_file.read(Path("p.yaml"), node)


def test_the_shipped_file_holds_the_defaults():
    given = params_file.read(ROOT / "config/collision.yaml", "/any/vertex_ray_collision")
    assert len(given) > 5
    assert settings.parse(given) == settings.Settings()


def test_values_as_people_type_them():
    parsed = settings.parse(
        {"rate": 30, "ignore_pairs": "a,  b*", "package_paths": None, "use_sim_time": True}
        | {"obstacles.v1.2.box": 1, "obstacles.v1.2.scale": [2], "obstacles.v1.2.frame": "/map"}
    )
    assert (parsed.rate, parsed.rules, parsed.package_paths) == (30.0, [("a", "b*", False)], ())
    (body,) = parsed.bodies
    assert (body.name, body.frame, body.shape.size, body.scale) == (
        "v1.2",
        "map",
        (1, 1, 1),
        (2, 2, 2),
    )


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"paddding": 0.1}, "did you mean 'padding'"),
        ({"obstacle.table.box": [1, 1, 1]}, "did you mean 'obstacles.table.box'"),
        ({"obstacles.table.bocks": [1, 1, 1]}, "mesh, box"),
        ({"obstacles.table.fram": "map"}, "did you mean 'frame'"),
        ({"obstacles.box": [1, 1, 1]}, "give each body a name"),
        ({"rate": 0}, "from 0.1 to 1000"),
        ({"rate": "30"}, "must be a number"),
        ({"tf_timeout": float("nan")}, "must be a number"),
        ({"self_collision": "no"}, "true or false"),
        ({"method": "compleet"}, "did you mean 'complete'"),
        ({"ignore_pairs": ["a", "b"]}, "two names"),
        ({"obstacles.t.frame": "map"}, "exactly one of"),
        ({"obstacles.t.box": 1, "obstacles.t.sphere": 1}, "got box, sphere"),
        ({"obstacles.t.cylinder": [1]}, r"obstacles\.t: cylinder"),
        ({"obstacles.t.box": 1, "links.t.box": 1}, "same name"),
        ({"obstacles.t.mesh": "absent.stl"}, r"obstacles\.t: absent\.stl does not exist"),
        ({"robot_description": SLIDER, "links.cub.padding": 0.1}, "did you mean 'cube'"),
        ({"robot_description": SLIDER, "obstacles.cube.box": 1}, "same name"),
        (
            {"robot_description": SLIDER, "obstacles.t.box": 1, "obstacles.t.carried": True},
            "must be a link",
        ),
    ],
)
def test_bad_parameters_name_the_cause(given, words):
    with pytest.raises(VertexRayError, match=words):
        load_scene(settings.parse(given))


def test_bodies_from_parameters_follow_the_pair_rules():
    given = {"robot_description": SLIDER, "frame_prefix": "r1/", "links.cube.padding": 0.2}
    for name, extra in {"held": {"carried": True}, "merely_there": {}}.items():
        given |= {
            f"obstacles.{name}.{k}": v
            for k, v in {"sphere": 1, "frame": "r1/cube", **extra}.items()
        }
    scene = load_scene(settings.parse(given))
    snapshot = scene.builder.snapshot()
    assert snapshot.pairs() == [("cube", "merely_there"), ("held", "merely_there")]
    assert (scene.fixed_frame, snapshot.bodies[0].frame) == ("r1/rail", "r1/cube")
    assert snapshot.bodies[0].padding == 0.2


def test_a_file_is_read_as_ros_reads_it():
    text = """
/**: {ros__parameters: {padding: 1e-3, links: {no: {sphere: 1}}}}
left: {vertex_ray_collision: {ros__parameters: {rate: 10}}}
/**: {ros__parameters: {ignore_pairs: !!python/tuple [a b]}}
/*/other: {ros__parameters: {rate: 20}}
"""
    assert read(text, "/left/vertex_ray_collision") == {
        "padding": 0.001,
        "ignore_pairs": ["a b"],
        "links.no.sphere": 1,
        "rate": 10,
    }
    assert "rate" not in read(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rate: 30", "ros__parameters"),
        ("# nothing", "is empty"),
        ("/**: {ros__parameters: {a: &x 1, b: *x}}", "aliases"),
        (
            "/**: {ros__parameters: {obstacles: {a: {box: 1}, a: {box: 2}}}}",
            "'obstacles.a.box' is given twice",
        ),
        ("/**: [", "not valid YAML"),
        (
            "collision_node: {ros__parameters: {obstacles: {a: {box: 1}}}}",
            "this node is /vertex_ray",
        ),
    ],
)
def test_a_file_that_would_lose_parameters_is_refused(text, words):
    with pytest.raises(VertexRayError, match=words):
        read(text)


def test_a_bodys_rpy_turns_about_the_fixed_axes_as_in_scipy():
    for rpy in np.random.default_rng(0).uniform(-4, 4, (10, 3)):
        (body,) = bodies.parse_bodies({"links.a.box": 1.0, "links.a.rpy": rpy.tolist()})
        expected = Rotation.from_euler("xyz", rpy).as_matrix()
        np.testing.assert_allclose(body.frame_from_body[:3, :3], expected, atol=1e-12)


def test_bodies_under_the_plain_name_are_not_lost_on_a_node_in_a_namespace():
    shared = "/**: {ros__parameters: {links: {a: {box: 1}}}}\n"
    read(shared + "vertex_ray_collision: {ros__parameters: {obstacles: {b: {box: 1}}}}")
    params_file.check_meant_for([Path("p.yaml")], "/vertex_ray_collision")
    with pytest.raises(VertexRayError, match="but this node is /robot1/"):
        params_file.check_meant_for([Path("p.yaml")], "/robot1/vertex_ray_collision")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        *((f"!!{tag} x", "line 3") for tag in ("bool", "int", "float", "timestamp", "unknown")),
        *((value, "line 3") for value in ("!!int ''", "[!!bool x]", "!!set x", "2024-13-45", "=")),
        ("1\n\tpadding: 0", "line 4.*spaces"),
        ("1\n    padding:\xa00\n    swept: true", "no-break space"),
    ],
)
def test_yaml_that_cannot_be_read_gets_an_error_with_its_line(value, words):
    Path("p.yaml").write_text(f"/**:\n  ros__parameters:\n    rate: {value}\n", encoding="utf-8")
    with pytest.raises(VertexRayError, match=words):
        params_file.read(Path("p.yaml"), "/node")
