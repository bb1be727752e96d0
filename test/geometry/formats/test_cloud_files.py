"""PCD and PLY clouds, in the library and on the command line."""

import json
import struct

import numpy as np
import pytest
from support import BOX_STL, SLIDER, mutated

from vertex_ray_collision import Cloud, Mesh, VertexRayError
from vertex_ray_collision.cli.main import main

POINTS = np.array([[0.5, 0, 0], [np.nan] * 3, [2, 0, 0], [2, 0, 0]])
VALID = POINTS[[0, 2, 3]].tolist()


def pcd(encoding, points=POINTS):
    rows = np.zeros(len(points), [("n", "<u2", 2), ("z", "<f8"), ("x", "<f4"), ("y", "<f4")])
    rows["x"], rows["y"], rows["z"] = points.T
    header = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS n z x y\nSIZE 2 8 4 4\nTYPE U F F F\nCOUNT 2 1 1 1\n"
        f"WIDTH {len(rows)}\nHEIGHT 1\nVIEWPOINT 9 0 0 1 0 0 0\n"
        f"POINTS {len(rows)}\nDATA {encoding}\n"
    ).encode()
    if encoding == "ascii":
        return header + "".join(f"0 0 {z} {x} {y}\n" for x, y, z in points).encode()
    if encoding == "binary":
        return header + rows.tobytes()
    # One zero and a copy that overlaps itself make the 16 bytes of `n`; the rest is literal.
    rest = b"".join(rows[name].tobytes() for name in "zxy")
    packed = b"\0\0\xe0\x06\0" + b"".join(b"\x1f" + rest[i : i + 32] for i in (0, 32))
    return header + struct.pack("<II", len(packed), rows.nbytes) + packed


def with_empty_padding(data):
    for line, word in ((b"FIELDS", b"_"), (b"SIZE", b"1"), (b"TYPE", b"U"), (b"COUNT", b"0")):
        data = data.replace(line, line + b" " + word, 1)
    return data


def ply(faces=""):
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex 4\n{properties}{faces}"
    return f"{header}end_header\n".encode() + POINTS.astype("<f4").tobytes()


FILES = {
    "ascii.pcd": pcd("ascii"),
    "binary.pcd": pcd("binary"),
    "packed.PCD": pcd("binary_compressed"),
    "padding.pcd": with_empty_padding(pcd("binary")),
    "padding_ascii.pcd": with_empty_padding(pcd("ascii")),
    "points.ply": ply(),
    "meshlab.ply": ply("element face 0\nproperty list uchar int vertex_indices\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_cloud_file_is_read_and_checked(tmp_path, capsys, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert Cloud.load(name).points.tolist() == VALID
    assert Cloud.load(name, 2, radius=0.5).bounds[:, 0].tolist() == [0.5, 4.5]

    (tmp_path / "slider.urdf").write_text(SLIDER)
    assert main(["check", "slider.urdf", name, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["clearance"]["distance"] == pytest.approx(0.49)
    assert main(["check", "slider.urdf", name, "--joints", "2"]) == 1
    assert f"cube {name} (2 hits)" in capsys.readouterr().out
    middle = Mesh.load(BOX_STL).bounds.mean(axis=0) - (2, 0, 0)
    assert main(["check", str(BOX_STL), name, "--pose-b", *map(str, middle)]) == 1
    assert main(["inspect", "slider.urdf", name]) == 0
    assert "3 points" in capsys.readouterr().out


def test_a_cloud_is_plotted(tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "scan.ply").write_bytes(ply())
    assert main(["check", "scan.ply", "scan.ply", "--plot", "scan.png"]) == 1
    assert (tmp_path / "scan.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pcd("binary")[:-1], "does not match"),
        (pcd("ascii") + b"0 0 1 1 1\n", "does not match"),
        (pcd("binary_compressed")[:-9], "does not match"),
        (pcd("ascii", np.full((2, 3), np.nan)), "no valid point"),
        (pcd("ascii").replace(b" z ", b" w "), "no fields x, y and z"),
        (b"", "is empty"),
        (b"x y z", "no PCD header"),
        (pcd("ascii").replace(b"FIELDS", b"#"), "no line FIELDS"),
        (pcd("binary").replace(b"COUNT 2 1", b"COUNT 2 0"), "no fields x, y and z"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named(tmp_path, data, words):
    (tmp_path / "bad.pcd").write_bytes(data)
    with pytest.raises(VertexRayError, match=f"bad.pcd: .*{words}"):
        Cloud.load("bad.pcd")


def test_a_damaged_file_gives_a_cloud_or_our_error(tmp_path):
    random, errors = np.random.default_rng(0), 0
    for name in 45 * list(FILES):
        (tmp_path / name).write_bytes(mutated(FILES[name], random))
        try:
            assert len(Cloud.load(name)) > 0
        except VertexRayError:
            errors += 1
    assert errors > 100
