"""Shapes, robots and paths that several tests use."""

import sys
from pathlib import Path

import numpy as np

from tools.shapes import ring as ring
from vertex_ray_collision import Mesh
from vertex_ray_collision.geometry.poses import from_quaternions, from_rpy

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "test" / "cases"
BOX_STL = CASES / "meshes" / "binary.stl"
HERE = np.eye(4)
UTM = (5e5, 5e6, 0)


def at(x=0.0, y=0.0, z=0.0, rpy=(0, 0, 0)):
    return from_rpy((x, y, z), rpy)


def random_pose(random, spread=1.0):
    return from_quaternions(np.r_[random.normal(size=3) * spread, random.normal(size=4)][None])[0]


def box(size, center=(0, 0, 0), inside_out=False):
    """Vertices and faces; the last two faces are the top."""
    mesh = Mesh.box(size)
    return mesh.vertices + center, mesh.faces[:, ::-1] if inside_out else mesh.faces


def plates(scale, size=1):
    """The sides of a cube, each scaled about its own middle."""
    vertices, faces = box(size)
    sides = [vertices[pair].reshape(6, 3) for pair in faces.reshape(6, 2, 3)]
    return [((s - s.mean(0)) * scale + s.mean(0), np.arange(6).reshape(2, 3)) for s in sides]


def joined(*parts, solid=None):
    offsets = np.cumsum([0] + [len(vertices) for vertices, _ in parts])
    faces = [faces + offset for (_, faces), offset in zip(parts, offsets, strict=False)]
    return Mesh(np.vstack([vertices for vertices, _ in parts]), np.vstack(faces), solid)


def blob(random):
    """A lumpy, concave solid about 1 m across."""
    sphere = Mesh.sphere(0.4)
    waves = np.sin(sphere.vertices @ random.normal(size=(3, 3)) * 9).sum(axis=1, keepdims=True)
    return Mesh(sphere.vertices * (1 + 0.2 * waves) * random.uniform(0.3, 1.3, 3), sphere.faces)


def split(mesh, chosen):
    """The chosen faces cut in four, which leaves T-junctions beside the others."""
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces[chosen]], 1, 0)
    ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
    quarters = np.stack([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca], axis=1).reshape(-1, 3)
    corners = np.vstack([mesh.vertices[mesh.faces[~chosen]].reshape(-1, 3), quarters])
    return corners, np.arange(len(corners)).reshape(-1, 3)


def link(name, *shapes):
    """Each shape is geometry XML, or that and an xyz."""
    parts = [(shape, "0 0 0") if isinstance(shape, str) else shape for shape in shapes]
    collisions = (
        f'<collision><origin xyz="{xyz}"/><geometry>{g}</geometry></collision>' for g, xyz in parts
    )
    return f'<link name="{name}">{"".join(collisions)}</link>'


def joint(parent, child, kind="revolute", xyz="0 0 0", axis="0 0 1", extra=""):
    return (
        f'<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>'
        f'<limit lower="-3" upper="3" effort="1" velocity="1"/>{extra}</joint>'
    )


def urdf(*parts):
    return '<robot name="test">\n' + "\n".join(parts) + "\n</robot>"


def cube(side):
    return f'<box size="{side} {side} {side}"/>'


# A 2 cm cube that slides along x.
SLIDER = urdf(
    link("rail"), link("cube", cube(0.02)), joint("rail", "cube", "prismatic", axis="1 0 0")
)
# A 2 cm cube that slides along x, on a carriage that slides along y.
GANTRY = urdf(
    link("rail"),
    link("carriage"),
    link("cube", cube(0.02)),
    joint("rail", "carriage", "prismatic", axis="0 1 0"),
    joint("carriage", "cube", "prismatic", axis="1 0 0"),
)


def names(report):
    """The colliding pairs, in their order."""
    return [contact.names for contact in report.contacts]


def written(name, content):
    """Writes text or bytes to a file, and returns its path."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def mutated(data, random):
    """Bytes changed, dropped, repeated or cut off."""
    data = bytearray(data)
    for _ in range(random.integers(1, 4)):
        start = int(random.integers(len(data) + 1))
        end = start + int(random.integers(1, 12))
        words = [b"-1", b"nan", b"1e999", b"99999999999", b"\xff\xff\xff\x7f", b"<", b'"', b"0"]
        changes = [random.bytes(end - start), b"", data[start:end] * 3, words[random.integers(8)]]
        if random.random() < 0.1:
            del data[start:]
        else:
            data[start:end] = changes[random.integers(4)]
    return bytes(data)


def probe_scene(**parameters):
    """Node parameters: a link on the frame `probe`, and a wall whose near face is at x = 0.95."""
    wall = {"box": [0.1, 1.0, 1.0], "frame": "world", "xyz": [1.0, 0.0, 0.0]}
    return {"links": {"probe": {"box": [0.1] * 3}}, "obstacles": {"wall": wall}, **parameters}


def held_node(module, function):
    """The node's command, with one of its functions held up until a file named `go` exists."""
    code = f"""
import os, sys, time
import vertex_ray_collision.{module} as module
from vertex_ray_collision.ros.main import main
def held(*arguments, real=module.{function}):
    while not os.path.exists("go"):
        time.sleep(0.01)
    return real(*arguments)
module.{function} = held
sys.exit(main())
"""
    return [sys.executable, "-c", code]
