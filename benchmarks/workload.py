"""A robot in seeded random configurations among six obstacles."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import trimesh

from vertex_ray_collision import Mesh, Robot, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots


@dataclass(frozen=True)
class Obstacle:
    """`primitive` is its kind and size where a peer can use an exact shape."""

    name: str
    mesh: Mesh
    pose: np.ndarray
    primitive: tuple[str, tuple[float, ...]] | None = None


@dataclass(frozen=True)
class Workload:
    name: str
    robot: Robot
    obstacles: list[Obstacle]
    always: list[tuple[str, str]]
    qs: np.ndarray

    def scene(self, method: str = "complete") -> Scene:
        scene = Scene(self.robot, method)
        for obstacle in self.obstacles:
            scene.add(obstacle.name, obstacle.mesh, obstacle.pose)
        for pair in self.always:
            scene.ignore(*pair)
        return scene


def box(name: str, size: tuple[float, ...], pose: np.ndarray) -> Obstacle:
    return Obstacle(name, Mesh.box(size), pose, ("box", size))


def torus(major: float, minor: float, around: int, across: int) -> Mesh:
    shape = trimesh.creation.torus(major, minor, around, across)
    return Mesh(shape.vertices, shape.faces)


def ball(radius: float, rings: int) -> Mesh:
    """About 4 * rings**2 triangles."""
    angles = np.linspace(0, np.pi, rings + 2)
    profile = radius * np.column_stack([np.sin(angles), -np.cos(angles)])
    profile[[0, -1], 0] = 0
    shape = trimesh.creation.revolve(profile, sections=2 * rings)
    return Mesh(shape.vertices, shape.faces)


def obstacles(floor: float, middle: float, spread: float, detail: float = 1) -> list[Obstacle]:
    """A table at height `floor`, and the rest around height `middle`, `spread` metres out."""

    def at(x: float, y: float, z: float, rpy: tuple[float, ...] = (0, 0, 0)) -> np.ndarray:
        return from_rpy((x * spread, y * spread, middle + z * spread), rpy)

    fine, rod = detail**0.5, (0.01, 1.2)
    return [
        box("table", (1.6, 1.6, 0.05), from_rpy((0, 0, floor - 0.025))),
        box("shelf", (0.3, 0.8, 0.01), at(1.1, 0, 0.3)),
        Obstacle("rod", Mesh.cylinder(*rod), at(-0.3, 0.8, 0, (0.3, 0.2, 0)), ("cylinder", rod)),
        box("crate", (0.3, 0.3, 0.3), at(0.6, -0.9, -0.4, (0, 0, 0.5))),
        Obstacle(
            "torus",
            torus(0.2, 0.05, round(100 * fine), round(45 * fine)),
            at(-1, -0.4, 0.3, (1, 0.4, 0)),
        ),
        Obstacle("ball", ball(0.15, round(70.7 * fine)), at(0.7, 0.9, 0.5)),
    ]


# The table's height, and the height and distance of the other obstacles.
PLACES = {
    "Panda": (-0.01, 0.45, 0.55),
    "UR5": (-0.01, 0.4, 0.6),
    "xArm7": (-0.01, 0.45, 0.55),
    "Talos": (-1.1, 0.0, 0.75),
    "G1": (-0.8, 0.0, 0.5),
    "Go1": (-0.42, -0.15, 0.5),
    "A1": (-0.42, -0.15, 0.5),
}


def always_colliding(scene: Scene, samples: int = 300) -> list[tuple[str, str]]:
    assert scene.robot
    counts = Counter[tuple[str, str]]()
    for q in scene.robot.random_configurations(samples, seed=1):
        scene.set_joints(q)
        counts.update(contact.names for contact in scene.check().contacts)
    return [pair for pair, count in counts.items() if count >= 0.95 * samples]


def among(name: str, around: list[Obstacle]) -> Workload:
    """A robot among other obstacles than the six, without configurations."""
    robot = robots.load(name)
    return Workload(name, robot, around, always_colliding(Scene(robot)), np.empty(0))


def make(name: str, count: int, detail: float = 1) -> Workload:
    robot = robots.load_quietly(robots.URDFS[name], use_visuals=False)  # as the peers load it
    around = obstacles(*PLACES[name], detail)
    qs = robot.random_configurations(count, seed=0)
    return Workload(
        name, robot, around, always_colliding(Workload(name, robot, around, [], qs).scene()), qs
    )
