"""Meshes, and the vertices and faces that they are joined from."""

import numpy as np

from vertex_ray_collision import Mesh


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
