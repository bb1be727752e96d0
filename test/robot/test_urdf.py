"""URDFs as people save them, and the errors for broken ones."""

import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from support import BOX_STL, CASES, at, cube, joint, link, mutated, urdf, written
from support.urdfs import as_visuals

from vertex_ray_collision import Mesh, Robot, Scene, VertexRayError, VertexRayWarning

ARM = urdf(link("base", cube(1)), link("arm", (cube(0.2), "1 0 0")), joint("base", "arm"))


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff\n  <?xml version='1.0' encoding='utf-8'?>\n" + ARM,
        ARM.replace("\n", "\r\n").encode("utf-16"),
        ("<!-- Müller -- draft --- <link name='x'/> -->" + ARM).encode("latin-1"),
        ARM.replace(
            "</robot>", "<gazebo><a:b c:d='x < y & z'e='1'>R&D &nbsp;</a:b></gazebo></robot>"
        ),
        ARM.replace("<robot ", "<!DOCTYPE robot>\n<robot xmlns='http://example.org' "),
        ARM.replace('xyz="1 0 0"', 'xyz=" +1.\t0e0\n-.0 "'),
        ARM.replace(
            "<collision>", "<inertial><mass value='heavy'/></inertial><visual/><collision>"
        ),
        ARM + "\n<other/> trailing words\0",
    ],
)
def test_urdf_as_people_save_it(content):
    robot = Robot.load(written("robot.urdf", content))
    assert (robot.link_names, robot.joint_names) == (["base", "arm"], ["to_arm"])
    np.testing.assert_array_equal(robot.elements["arm"][0].body_from_mesh, at(1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_are_the_same_however_windows_saves_them(encoding):
    text = ARM.replace("arm", "Träger€").replace("\n", "\r\n")
    assert Robot.load(written("robot.urdf", text.encode(encoding))).link_names[1] == "Träger€"


def test_every_shape_in_one_geometry_is_checked():
    scene = Scene(Robot.load(urdf(link("a", cube(0.1) + '<sphere radius="1"/>'))))
    scene.add("probe", Mesh.box(0.1), at(0.9))
    assert scene.check()


def test_a_link_is_one_body_of_all_its_collisions():
    shapes = [cube(0.1), '<sphere radius="0.05"/>', '<cylinder radius="0.05" length="0.1"/>']
    shapes += [
        '<capsule radius="0.02" length="0.06"/>',
        f'<mesh filename="{BOX_STL}" scale="1 .5 -.25"/>',
    ]
    scene = Scene(Robot.load(urdf(link("all", *((s, f"{i} 0 0") for i, s in enumerate(shapes))))))
    scene.add("probe", Mesh.box(0.1))
    assert scene.pairs == [("all", "probe")]
    for i in range(5):
        scene.set_pose("probe", at(i, 0, 0.2))
        assert scene.clearance().distance == pytest.approx(0.1)
        scene.set_pose("probe", at(i, 0, 0.08))
        hits = scene.check().contacts[0].hits
        assert set(hits.elements[~hits.from_a]) == {i}


@pytest.mark.parametrize(
    "collision",
    [
        "<collision/>",
        "<collision><geometry/></collision>",
        "<collision><geometry><cone radius='1'/></geometry></collision>",
        "<collision><geometry><box size='1 1'/></geometry></collision>",
        "<collision><geometry><box size='0,1 1 1'/></geometry></collision>",
        "<collision><geometry><sphere radius='nan'/></geometry></collision>",
        "<collision><geometry><sphere radius='${r}'/></geometry></collision>",
        "<collision><geometry><cylinder radius='1'/></geometry></collision>",
        "<collision><geometry><mesh/></geometry></collision>",
        "<collision><geometry><mesh filename='absent.stl'/></geometry></collision>",
        f"<collision><geometry><mesh filename='{BOX_STL}' scale='1 0 1'/></geometry></collision>",
        f"<collision><origin rpy='1 2'/><geometry>{cube(1)}</geometry></collision>",
        f"<Collision><geometry>{cube(1)}</geometry></Collision>",
    ],
)
def test_a_malformed_collision_names_its_link_and_line(collision):
    written("robot.urdf", urdf("<!-- two\nlines -->", '<link name="hand">', collision, "</link>"))
    with pytest.raises(VertexRayError, match=r"robot\.urdf: link 'hand': line 5"):
        Robot.load("robot.urdf")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (urdf(), "no <link>"),
        (ARM.replace(' name="test"', ""), "'name'"),
        (urdf(link("a"), link("a")), "repeats the name 'a'"),
        (urdf(link("a"), link("b")), "several root links"),
        (urdf(link("a"), link("b"), joint("a", "b"), joint("b", "a")), "loop"),
        (ARM.replace('child link="arm"', 'child link="arn"'), "did you mean 'arm'"),
        (ARM.replace("revolute", "revolut"), "did you mean 'revolute'"),
        (ARM.replace('axis xyz="0 0 1"', 'axis xyz="0 0 0"'), "is zero"),
        (ARM.replace("</joint>", "<mimic joint='to_arm'/></joint>"), "mimicking itself"),
        (ARM.replace("</link>", "", 1), "line 5: not well-formed"),
        ('<!DOCTYPE r [<!ENTITY a "b">]>' + ARM, "entities"),
        (urdf(link("a"), '<xacro:gripper parent="a"/>'), "may stand for geometry"),
        (urdf('<link name="a"><xacro:shape/></link>'), "name the file .xacro"),
        (urdf("<a>" * 1000, "</a>" * 1000), "nested"),
        (urdf(*(link(i) for i in range(10_001))), "limit of 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_robot_is_refused_with_the_cause(text, words):
    with pytest.raises(VertexRayError, match=words):
        Robot.load(text)


def test_links_with_only_visuals_share_one_warning_and_can_be_checked():
    text = as_visuals(ARM)
    with pytest.warns(VertexRayWarning, match="base, arm.*use_visuals") as caught:
        assert not Robot.load(text, use_visuals=False).elements
    assert len(caught) == 1
    assert list(Robot.load(text, use_visuals=True).elements) == ["base", "arm"]


def test_meshes_are_found_beside_the_urdf_and_loaded_once():
    os.mkdir("cell")
    shutil.copy(BOX_STL, "cell/box.stl")
    addresses = ["../box.stl", "package://cell/box.stl", Path("cell/box.stl").absolute().as_uri()]
    text = urdf(link("a", *(f'<mesh filename="{address}"/>' for address in addresses)))
    written("cell/urdf/robot.urdf", text)
    elements = Robot.load("cell/urdf/robot.urdf").elements["a"]
    assert len(elements) == 3
    assert len({id(element.mesh) for element in elements}) == 1


def test_a_mutated_urdf_loads_or_is_refused():
    random, refused = np.random.default_rng(0), 0
    for _ in range(1000):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", VertexRayWarning)
                robot = Robot.load(written("robot.urdf", mutated(ARM.encode(), random)))
        except VertexRayError:
            refused += 1
        else:
            assert all(len(e.mesh.faces) for elements in robot.elements.values() for e in elements)
            assert np.isfinite(list(robot.link_poses({}).values())).all()
    assert 500 < refused < 1000


@pytest.mark.parametrize("name", ["assets.urdf", "bare.urdf", "slash.urdf"])
def test_cad_exports_find_the_mesh_beside_them(name):
    export = CASES / "files" / "no_package"
    robot = Robot.load(export / name)
    folder = export / "assets" if name == "assets.urdf" else export
    assert robot.description.links["a"][0].source.path == folder / "part.stl"
    assert len(robot.elements["a"][0].mesh.faces) == 12
