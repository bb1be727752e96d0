"""The parameters' values, and the bodies that they give."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import HERE, SLIDER, at
from support.monitor_cell import CELL, clear_cell

from vertex_ray_collision import VertexRayError
from vertex_ray_collision.inputs.configured import load_scene
from vertex_ray_collision.settings import bodies, parameters


def test_values_as_people_type_them():
    parsed = parameters.parse(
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
        load_scene(parameters.parse(given))


def test_bodies_from_parameters_follow_the_pair_rules():
    given = {"robot_description": SLIDER, "frame_prefix": "r1/", "links.cube.padding": 0.2}
    for name, extra in {"held": {"carried": True}, "merely_there": {}}.items():
        given |= {
            f"obstacles.{name}.{k}": v
            for k, v in {"sphere": 1, "frame": "r1/cube", **extra}.items()
        }
    scene = load_scene(parameters.parse(given))
    snapshot = scene.builder.snapshot()
    assert snapshot.pairs() == [("cube", "merely_there"), ("held", "merely_there")]
    assert (scene.fixed_frame, snapshot.bodies[0].frame) == ("r1/rail", "r1/cube")
    assert snapshot.bodies[0].padding == 0.2


def test_a_bodys_rpy_turns_about_the_fixed_axes_as_in_scipy():
    for rpy in np.random.default_rng(0).uniform(-4, 4, (10, 3)):
        (body,) = bodies.parse_bodies({"links.a.box": 1.0, "links.a.rpy": rpy.tolist()})
        expected = Rotation.from_euler("xyz", rpy).as_matrix()
        np.testing.assert_allclose(body.frame_from_body[:3, :3], expected, atol=1e-12)


def test_a_carried_body_may_touch_its_touch_links_only():
    held = {"box": 0.1, "frame": "tool", "carried": True}
    frames = {"tool": ("world", HERE), "finger": ("tool", at(0.2))}
    links = CELL["links"] | {"finger": {"box": 0.01}}
    for touch_links, state in (([], "collision"), (["finger"], "clear")):
        part = held | {"xyz": [0.2, 0.0, 1.0], "touch_links": touch_links}
        rig = clear_cell(frames, links=links, obstacles={"part": part})
        rig.frames["finger"] = "tool", at(0.2, 0, 1)
        assert rig.tick().state == state
