"""A parameter file is read as ROS reads it, or refused where it would lose something."""

from pathlib import Path

import pytest
from support import ROOT

from vertex_ray_collision import VertexRayError
from vertex_ray_collision.settings import parameters, params_file


def read(text, node="/vertex_ray_collision"):
    Path("p.yaml").write_text(text)
    return params_file.read(Path("p.yaml"), node)


def test_the_shipped_file_holds_the_defaults():
    given = params_file.read(ROOT / "config/collision.yaml", "/any/vertex_ray_collision")
    assert len(given) > 5
    assert parameters.parse(given) == parameters.Settings()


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
