"""Random solids keep their inside when parts of them are doubled, flipped, cracked or cut anew."""

import numpy as np
import pytest
from support import HERE, at, blob, box, joined, random_pose, ring, split

from vertex_ray_collision import Mesh, check_pair, distance
from vertex_ray_collision.geometry.poses import apply

SPECK = Mesh.box(1e-6)
WIDEST_CRACK = 2e-3


def random_part(random):
    """The corners, (n, 3, 3), of a closed part about 1 m across, wound outward."""
    mesh = [
        lambda: blob(random),
        lambda: Mesh.box(random.uniform(0.1, 1, 3)),
        lambda: Mesh.cylinder(random.uniform(0.05, 0.4), random.uniform(0.1, 1)),
        lambda: ring(0.4, random.uniform(0.05, 0.2)),
    ][random.integers(4)]()
    return apply(random_pose(random, 0.2), mesh.vertices)[mesh.faces]


def hollow_part(random):
    """The corners of a box, and those of the wall of a cavity in it."""
    vertices, faces = box(random.uniform(0.5, 1, 3))
    return [vertices[faces], (vertices * random.uniform(0.4, 0.95))[faces[:, ::-1]]]


def some(corners, random):
    """All faces, a scattering of them, or those on one side of a plane."""
    heights = corners.mean(axis=1) @ random.normal(size=3)
    scattered = random.random(len(corners)) < random.random()
    choices = [np.full(len(corners), True), scattered, heights >= random.choice(heights)]
    return choices[random.integers(3)]


def doubled(corners, random):
    return np.vstack([corners, corners[some(corners, random)]])


def double_sided(corners, random):
    return np.vstack([corners, corners[some(corners, random), ::-1]])


def flipped(corners, random):
    return np.where(some(corners, random)[:, None, None], corners[:, ::-1], corners)


def cracked(corners, random):
    """Some faces move away together, or each of their corners by itself."""
    shape = corners.shape if random.random() < 0.5 else 3
    shifts = random.uniform(-1, 1, shape) * WIDEST_CRACK / 2 * 10 ** random.uniform(-3, 0)
    return corners + shifts * some(corners, random)[:, None, None]


def retriangulated(corners, random):
    soup = Mesh(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3), solid=False)
    return split(soup, some(corners, random))[0].reshape(-1, 3, 3)


def as_mesh(parts):
    return joined(*((c.reshape(-1, 3), np.arange(c.size // 3).reshape(-1, 3)) for c in parts))


def damaged_solid(seed):
    """A solid as it was and as it is, and points that are clear of its cracks."""
    random = np.random.default_rng(seed)
    damages = [doubled, cracked, retriangulated]
    if seed % 4 == 0:
        parts = hollow_part(random)  # only the winding makes it hollow, so that stays
    else:
        parts = [random_part(random) for _ in range(random.integers(1, 4))]
        damages += [flipped, double_sided]
    whole = as_mesh(parts)
    for _ in range(random.integers(1, 4)):
        parts = [damages[random.integers(len(damages))](part, random) for part in parts]
    surface = Mesh(whole.vertices, whole.faces, solid=False)
    near = whole.vertices[whole.faces[random.integers(len(whole.faces), size=30)]].mean(axis=1)
    points = np.vstack([random.uniform(*whole.bounds, (30, 3)), random.normal(near, 0.03)])
    gaps = np.array([distance(surface, HERE, SPECK, at(*point)).distance for point in points])
    return whole, as_mesh(parts), points[gaps > 3 * WIDEST_CRACK]


@pytest.mark.parametrize("seed", range(80))
def test_damage_does_not_change_what_is_inside(seed):
    pytest.importorskip("coal")
    from benchmarks.pair_accuracy import winding_number

    whole, damaged, points = damaged_solid(seed)
    assert damaged.is_solid
    for point in points:
        inside = winding_number(whole, point) > 0.5
        assert check_pair(damaged, HERE, SPECK, at(*point)).colliding == inside, point
