"""Every obstacle that was sent is in the scene or is a cause, and a mere change is no cause."""

import numpy as np
import pytest
import trimesh
from support import HERE, SLIDER, at, box
from support.monitor_cell import (
    OBSTACLES,
    WIPE,
    clear_cell,
    crate,
    why_unknown,
)

from tools.monitor_rig import MonitorRig
from vertex_ray_collision.scene.builder import SceneBuilder
from vertex_ray_collision.wire import markers
from vertex_ray_collision.wire.cdr import SECOND
from vertex_ray_collision.wire.markers import Kind, Marker


@pytest.mark.parametrize(
    ("kind", "count", "gap"),
    [
        (Kind.POINTS, 3, 0.39),
        (Kind.SPHERE_LIST, 3, 0.34),
        (Kind.CUBE_LIST, 3, 0.44),
        (Kind.CUBE_LIST, 6000, 0.49 - np.linalg.norm([0.05, 0.1, 0.15])),
        (Kind.CUBE_LIST, 0, np.inf),
    ],
)
def test_marker_lists_are_obstacles(kind, count, gap):
    rig = MonitorRig({"robot_description": SLIDER})
    rig.frames = {"cube": ("rail", HERE)}
    points = np.arange(count)[:, None] * [0.1, 0, 0] + (0.5, 0, 0)
    marker = Marker("seen", 0, "rail", kind, scale=(0.1, 0.2, 0.3), points=points)
    rig.send_markers(marker)
    assert rig.states(0.1)[-1] == "clear"
    assert rig.tick().snapshot.clearance(None, np.inf).distance == pytest.approx(gap, abs=1e-5)
    rig.frames = {"cube": ("rail", at(0.6))}
    assert rig.tick().state == ("collision" if count else "clear")
    rig.frames = {"cube": ("rail", at(-1))}
    rig.send_markers(marker._replace(points=np.full((1, 3), np.nan)))
    assert "NaN" in why_unknown(rig.tick())


def test_namespaces_that_differ_in_a_byte_that_is_not_utf8_stay_apart():
    rig = clear_cell()
    message = markers.encode([crate(ns="aX"), crate(y=5, ns="aY")])
    rig.send(OBSTACLES, message.replace(b"aX", b"a\xfe").replace(b"aY", b"a\xff"))
    verdict = rig.tick()
    assert (verdict.state, len(verdict.snapshot.bodies)) == ("collision", 4)


def thousand_boxes(y):
    vertices, faces = box(0.01)
    places = np.array([(0.02 * i, y, 0) for i in range(1000)])
    points = (vertices[faces].reshape(1, -1, 3) + places[:, None]).reshape(-1, 3)
    return Marker("boxes", 0, "world", Kind.TRIANGLE_LIST, points=points)


def test_geometry_that_keeps_changing_is_checked_version_by_version():
    rig = clear_cell()
    rig.send_markers(thousand_boxes(5))
    assert rig.states(0.04) == ["unknown", "clear"]
    rig.loads, states = False, []
    for step in range(8):  # ten versions a second, and each load takes a fifth of one
        rig.send_markers(thousand_boxes(5 + step * 0.01))
        states += rig.states(0.1)
        rig.loader.finish(step % 2)
    assert set(states) == {"clear"}
    rig.send_markers(thousand_boxes(0))
    states = rig.states(1)
    assert "clear" not in states[25:]
    rig.loads = True
    assert rig.states(0.06)[-1] == "collision"


def test_another_mesh_file_is_unknown_at_once_and_a_rewritten_one_is_read_again():
    rig = clear_cell()
    for name in ("a", "b"):
        trimesh.creation.box((0.1,) * 3).export(f"{name}.stl")
        marker = crate(y=2, kind=Kind.MESH_RESOURCE, mesh_resource=f"{name}.stl", scale=(1, 1, 1))
        rig.send_markers(marker)
        assert rig.states(0.04) == ["unknown", "clear"]
    rig.send_markers(WIPE, marker._replace(pose=(0, 1, 0, 0, 0, 0, 1)))
    assert rig.states(0.04) == ["clear", "clear"]
    trimesh.creation.box((0.1, 9, 0.1)).export("b.stl")
    rig.send_markers(marker)
    assert rig.states(0.04)[-1] == "collision"


def test_a_lifetime_ignores_jumps_of_the_wall_clock_and_is_renewed():
    rig = clear_cell()
    rig.send_markers(crate(lifetime=SECOND))
    rig.tick()
    rig.wall += 3600 * SECOND
    assert set(rig.states(0.8)) == {"collision"}
    rig.send_markers(crate(lifetime=SECOND))
    assert set(rig.states(0.8)) == {"collision"}
    assert rig.states(0.4)[-1] == "clear"


def test_a_change_to_one_obstacle_touches_no_other(monkeypatch):
    rig, touched = clear_cell(), []
    rig.send_markers(*(crate(y=5 + i, id=i) for i in range(50)))
    rig.tick()
    for method, count in (("put", lambda _: 1), ("place", len)):
        real = getattr(SceneBuilder, method)
        monkeypatch.setattr(
            SceneBuilder, method, lambda s, *a, r=real, c=count: touched.append(c(a[0])) or r(s, *a)
        )
    rig.send_markers(crate(id=7))
    assert (rig.tick().colliding_pairs, sum(touched)) == ([("tool", "crate/7")], 1)


def test_a_tracker_with_ever_new_ids_and_sizes_stays_clear():
    rig = clear_cell()
    for step in range(5):
        sizes = {10 * step + i: (0.3 + 0.01 * i + 0.001 * step,) * 3 for i in range(10)}
        rig.send_markers(
            WIPE, *(crate(y=5, id=i, kind=Kind.SPHERE, scale=s) for i, s in sizes.items())
        )
        assert rig.tick().state == "clear"
