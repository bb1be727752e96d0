"""COLLADA in the layouts that its specification allows."""

import numpy as np
import pytest
from support import written
from support.mesh_files import (
    CORNERS,
    FILES,
    MESHES,
    QUADS,
    STRIPS,
    TRIANGLES,
    assert_is_the_box,
    load,
    spaced,
)

from vertex_ray_collision import Mesh, VertexRayError

DAE = (MESHES / "instanced.dae").read_text()
VERTEX_INPUT = '<input semantic="VERTEX" source="#v" offset="0"/>'
DAE_TRIANGLES = f'<triangles count="12">{VERTEX_INPUT}<p>{spaced(TRIANGLES)}</p></triangles>'


def dae(numbers=CORNERS, params="XYZ", accessor='stride="3"', surface=DAE_TRIANGLES, node=""):
    named = "".join(f'<param name="{p.strip()}" type="float"/>' for p in params)
    return f"""<COLLADA><library_geometries><geometry id="g g"><mesh>
      <source id="p"><float_array id="a">{spaced(numbers)}</float_array><technique_common>
        <accessor source="#a" count="8" {accessor}>{named}</accessor></technique_common></source>
      <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>{surface}
      </mesh></geometry></library_geometries>
      <library_visual_scenes><visual_scene id="unused"/><visual_scene id="s">
        <node>{node}<instance_geometry url="#g%20g"/></node>
      </visual_scene></library_visual_scenes>
      <scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def each_in_a_p(tag, rows):
    return f'<{tag} count="6">{VERTEX_INPUT}{"".join(f"<p>{spaced(r)}</p>" for r in rows)}</{tag}>'


COLLADA = {
    "offset": dae(np.r_[9, 9, CORNERS.ravel()], accessor='stride="3" offset="2"'),
    "unnamed params": dae(np.insert(CORNERS, [0, 2], 9, axis=1), " XY Z", 'stride="5"'),
    "params reordered": dae(CORNERS[:, ::-1], "ZYX"),
    "polygons": dae(surface=each_in_a_p("polygons", QUADS)),
    "fans": dae(surface=each_in_a_p("trifans", QUADS)),
    "strips": dae(surface=each_in_a_p("tristrips", STRIPS)),
    "second input": dae(
        surface='<polylist count="6"><input semantic="NORMAL" source="#absent" offset="0"/>'
        f"{VERTEX_INPUT.replace('0', '2')}<vcount>4 4 4 4 4 4</vcount>"
        f"<p>{spaced([[-1, 99, i] for i in np.ravel(QUADS)])}</p></polylist><lines count='1'/>"
    ),
    "commas in transforms": dae(
        2 * CORNERS - 1, node="<scale>0,5 0,5 0,5</scale><translate>1,0 1 1</translate>"
    ),
    "matrix": dae(
        CORNERS[:, [1, 2, 0]] - 1, node="<matrix>0 0 1 1 1 0 0 1 0 1 0 1 0 0 0 1</matrix>"
    ),
    "rotate": dae(CORNERS[:, [1, 2, 0]], node="<rotate>.57735 .57735 .57735 120</rotate>"),
    "lookat": dae(CORNERS[:, [1, 2, 0]] - [0, 0, 1], node="<lookat>1 0 0 0 0 0 0 0 1</lookat>"),
    "written twice": dae() + dae()[100:],
}


@pytest.mark.parametrize("name", COLLADA)
def test_collada(name):
    assert_is_the_box(load("a.dae", COLLADA[name]))


@pytest.mark.parametrize("name", ["interleaved.dae", "decimal_commas.dae", "trailing_bytes.dae"])
def test_exporters_quirks(name):
    assert_is_the_box(Mesh.load(FILES / name))


def test_collada_needs_no_materials_and_applies_nested_transforms():
    material = '<instance_material symbol="m" target="#absent"/>'
    bound = f"<bind_material><technique_common>{material}</technique_common></bind_material>"
    text = DAE.replace(
        '<instance_geometry url="#g"/>', f'<instance_geometry url="#g">{bound}</instance_geometry>'
    )
    text = text.replace(
        '<node id="n0">',
        '<node id="top"><rotate>0 0 1 90</rotate><scale>2 1 1</scale><node id="n0">',
    )
    mesh = Mesh.load(written("a.dae", text.replace("</visual_scene>", "</node></visual_scene>")))
    np.testing.assert_allclose(mesh.bounds, [[-1.1, -0.1, -0.2], [0.1, 2.1, 0.2]], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dae(CORNERS[:7]), "beyond the 7"),
        (dae(params="XY"), "X, Y and Z"),
        (dae(accessor=""), "stride"),
        (dae(node='<instance_controller url="other.dae#skin"/>'), "skinned"),
        (dae(node='<instance_geometry url="other.dae#g"/>'), "other.dae#g is not in the file"),
        (dae(node="<rotate>0 0 2 90</rotate>"), "unit length"),
        (dae(surface=each_in_a_p("polygons", QUADS[:5])), "fewer polygons"),
        (dae().replace("mesh>", "convex_mesh>"), "convex_mesh"),
        (dae().replace("0.4 ", "0,4,0 ", 1), "'0,4,0' is not a number"),
    ],
    ids=lambda value: value[:20],
)
def test_collada_that_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(VertexRayError, match=cause):
        load("a.dae", text)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<translate>1 0 0</translate>", '<instance_node url="#n1"/>', "contain themselves"),
        ('url="#g"', 'url="#absent"', "absent"),
        (">-0.05 ", ">nan ", "finite"),
        (" 1 7 3</p>", "</p>", "fewer triangles"),
        ("<COLLADA", '<!DOCTYPE a [<!ENTITY b "c">]><COLLADA', "entities"),
    ],
)
def test_collada_that_would_lose_geometry_is_refused(old, new, words):
    with pytest.raises(VertexRayError, match=words):
        Mesh.load(written("a.dae", DAE.replace(old, new)))
