"""Input past a limit is refused, with the limit, before it has taken up much memory."""

import os
import sqlite3
import struct
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from support import CASES, SLIDER, urdf, written
from support.urdfs import as_xacro

# The command, which then prints its own peak memory in kB.
COMMAND = """
import re, sys
from vertex_ray_collision.cli.main import main
status = main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
sys.exit(status)
"""
PLY = "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nelement face {}\nend_header\n"
PCD = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH {0}\nPOINTS {0}\nDATA binary_compressed\n"
CALLS_ITSELF = """<xacro:macro name="m" params="n"><xacro:if value="${n > 0}">
<gazebo/><gazebo/><gazebo/><gazebo/><xacro:m n="${n - 1}"/><xacro:m n="${n - 1}"/>
</xacro:if></xacro:macro><xacro:m n="22"/>"""
DOUBLES_ITSELF = """<xacro:macro name="m" params="text"><xacro:m text="${text}${text}"/>
</xacro:macro><xacro:m text="ab"/>"""


def assert_refused(limit, *words, megabytes=200):
    done = subprocess.run([sys.executable, "-c", COMMAND, *words], capture_output=True, text=True)
    assert (done.returncode, f"limit of {limit}" in done.stderr) == (2, True), done.stderr
    if "libasan" not in os.environ.get("LD_PRELOAD", ""):
        assert int(done.stdout.split()[-1]) < 1024 * megabytes


@pytest.mark.parametrize(
    ("name", "start", "limit"),
    [
        ("scan.ply", PLY.format(5_000_001, 0), "5,000,000"),
        ("scan.pcd", PCD.format(5_000_001), "5,000,000"),
        ("part.ply", PLY.format(3, 10_000_001), "10,000,000"),
        ("part.off", "OFF\n3 10000001 0\n", "10,000,000"),
        ("part.stl", bytes(80) + struct.pack("<I", 10_000_001), "10,000,000"),
        ("part.dae", '<COLLADA><triangles material="a" count="10000001">', "10,000,000"),
    ],
    ids=lambda value: str(value)[:8],
)
def test_a_file_whose_header_is_past_a_limit(name, start, limit):
    os.truncate(written(name, start), 500_000_200 if name == "part.stl" else 1000)
    assert_refused(limit, "inspect", name)


def test_an_obj_file_whose_polygons_are_too_many_triangles():
    written("part.obj", "v 0 0 0\n" + ("f" + " 1" * 102 + "\n") * 100_001)
    assert_refused("10,000,000", "inspect", "part.obj")


def test_a_small_mesh_that_is_instanced_too_often():
    text = (CASES / "meshes" / "instanced.dae").read_text()
    start = text.index("<instance_geometry")
    instance = text[start : text.index(">", start) + 1].removesuffix("/>").rstrip(">") + "/>"
    library = f'<library_nodes><node id="many">{instance * 1000}</node></library_nodes>'
    text = text[:start] + '<instance_node url="#many"/>' * 900 + text[start:]
    written("part.dae", text.replace("</COLLADA>", library + "</COLLADA>"))
    assert_refused("10,000,000", "inspect", "part.dae", megabytes=300)


def test_a_cloud_that_unpacks_past_the_limit():
    packed = b"\0\0" + b"\xe0\xff\0" * 4_000_000
    sizes = struct.pack("<II", len(packed), 1 + 264 * 4_000_000)
    written("scan.pcd", PCD.format(1).encode() + sizes + packed)
    assert_refused("256 MiB", "inspect", "scan.pcd")


def test_a_3mf_file_that_unpacks_past_the_limit():
    with (
        zipfile.ZipFile("part.3mf", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("3D/3dmodel.model", "w") as model,
    ):
        model.writelines([bytes(1 << 20)] * 257)
    assert_refused("256 MiB", "inspect", "part.3mf")


@pytest.mark.parametrize(("macro", "limit"), [(CALLS_ITSELF, "25,000"), (DOUBLES_ITSELF, "64 MiB")])
def test_a_xacro_file_that_expands_past_a_limit(macro, limit):
    assert_refused(limit, "inspect", written("r.xacro", as_xacro(urdf(macro))), megabytes=300)


def test_a_parameter_file_is_not_read_past_its_last_possible_obstacle():
    obstacles = "".join(f"      box{n}: {{box: [1, 1, 1]}}\n" for n in range(10_001))
    written("cell.yaml", f"/**:\n  ros__parameters:\n    obstacles:\n{obstacles}  [no YAML")
    assert_refused("10,000", "inspect", "--params", "cell.yaml")


@pytest.mark.parametrize("packed", ["message", "chunk", "chunk that lies", "file"])
def test_a_bag_that_unpacks_past_a_limit(packed):
    pytest.importorskip("rosbags", reason="rosbags is not installed")
    zstandard = pytest.importorskip("zstandard", reason="mcap is not installed")
    from support.replays import probe_at

    from tools.recording import Recording

    packer = zstandard.ZstdCompressor(1).compressobj()
    zeros = b"".join(packer.compress(bytes(1 << 20)) for _ in range(600)) + packer.flush()
    if packed == "message":
        with Recording("folder", "sqlite3") as bag:
            bag.move(probe_at(0), 0.1)
        with closing(sqlite3.connect("folder/folder.db3")) as database, database:
            database.execute("UPDATE messages SET data = ? WHERE id = 5", [zeros])
        Path("folder/folder.db3").rename("bag")
    elif packed == "file":
        written("bag", zeros)
    else:
        size = 600 << 20 if packed == "chunk" else 1000
        chunk = struct.pack("<QQQII4sQ", 0, 0, size, 0, 4, b"zstd", len(zeros)) + zeros
        written("bag", b"\x89MCAP0\r\n" + struct.pack("<BQ", 6, len(chunk)) + chunk)
    assert_refused("2", "replay", "bag", "--urdf", written("r.urdf", SLIDER), megabytes=400)
