"""Takes the README's animation of the guard: a Panda on MuJoCo's servos, sent through a ball.

The guard has its default settings. Nothing is written if it has a fault, or if Coal finds that the
arm touched. MuJoCo draws the arm where it truly was, and a ghost where it was sent. That needs
OSMesa, or another of MuJoCo's back ends in MUJOCO_GL.
"""

import math
import os
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

os.environ.setdefault("MUJOCO_GL", "osmesa")

import mujoco
import numpy as np
from PIL import Image

from benchmarks import robots
from benchmarks.guard_cell import Cell
from benchmarks.guard_judge import Judge
from vertex_ray_collision import Guard, Mesh
from vertex_ray_collision.answers.verdict import CLEAR, COLLISION
from vertex_ray_collision.display.style import COLORS, OBSTACLE_COLORS, WHITE, Color
from vertex_ray_collision.geometry.poses import apply, from_rpy, to_quaternion

from .gif import FRAME_RATE, save_gif

_RATE = 100  # commands a second
_ROUND = 600  # commands there and back
_FILMED = range(760, 760 + _ROUND, _RATE // FRAME_RATE)  # the first view tells all as a still
_RADIUS, _CENTRE = 0.16, (0.585, 0, 0.16)  # of the ball
_TIP = "panda_hand_tcp"
_SIZE = 1080, 1160  # height and width
_CAMERA = {"distance": 2.3, "azimuth": 155, "elevation": -9, "lookat": (0.42, -0.04, 0.34)}
_STAGE = f"""
<mujoco>
  <visual>
    <global offheight="{_SIZE[0]}" offwidth="{_SIZE[1]}" fovy="25"/>
    <quality offsamples="0" numslices="64" numstacks="64"/>
    <headlight ambient="0.3 0.3 0.3" diffuse="0.55 0.55 0.55" specular="0 0 0"/>
  </visual>
  <statistic extent="1"/>
  <default><mesh inertia="shell"/><geom type="mesh" contype="0" conaffinity="0"/></default>
  <asset>
    <texture type="skybox" builtin="flat" width="1" rgb1="0.19 0.19 0.19" rgb2="0.19 0.19 0.19"/>
  </asset>
</mujoco>
"""


class Line(NamedTuple):
    points: Sequence[np.ndarray]
    color: Color
    pixels: float  # across


_ROWS = [np.array([(x, -2.5, 0), (x, 2.5, 0)]) for x in np.linspace(-2.5, 2.5, 21)]
_GRID = [Line(ends, (0.3, 0.3, 0.3), 1) for row in _ROWS for ends in (row, row[:, [1, 0, 2]])]


def command(step: int) -> np.ndarray:
    """Return the joint values of a blind swing from side to side."""
    swing = -math.cos(math.tau * step / _ROUND)
    return np.array([0.85 * swing, 0.3, 0, -2.1, 0, 2.4, 0.785, 0])


def record(cell: Cell) -> tuple[np.ndarray, np.ndarray]:
    """Return the commands, and where the arm truly was after each."""
    commands = np.array([command(step) for step in range(_FILMED.stop)])
    plant = cell.plant(commands[0], np.random.default_rng(0))
    guard = Guard(cell.scene, max_velocity=cell.fastest, max_acceleration=5.0)
    guard.reset(commanded=commands[0])
    path = []
    for target in commands:
        step = guard.follow(target, cell.whole(plant.measure()), 1 / _RATE)
        if step.is_fault:
            sys.exit(f"the guard had a fault: {step.reason}")
        plant.advance(step.position[: len(cell.joints)], 1 / _RATE)
        path.append(cell.whole(plant.q))
    return commands, np.array(path)


class Stage:
    """Draws the ball on RViz's grid, and a Panda's visual meshes. It has no physics."""

    def __init__(self) -> None:
        self._robot = robots.load_quietly(robots.visuals_only("Panda"), use_visuals=True)
        spec = mujoco.MjSpec.from_string(_STAGE)
        spec.worldbody.add_site(pos=_CENTRE, size=[_RADIUS] * 3, rgba=(*OBSTACLE_COLORS[CLEAR], 1))
        for link, (visual,) in self._robot.elements.items():
            vertices = apply(visual.body_from_mesh, visual.mesh.vertices)
            spec.add_mesh(name=link, uservert=vertices.ravel(), userface=visual.mesh.faces.ravel())
            spec.worldbody.add_body(mocap=True).add_geom(name=link, meshname=link)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._renderer = mujoco.Renderer(self._model, *_SIZE)
        self._camera = mujoco.MjvCamera()
        for name, value in _CAMERA.items():
            setattr(self._camera, name, value)

    def render(
        self, q: np.ndarray, colors: dict[str, Color], lines: list[Line], opacity: float = 1
    ) -> np.ndarray:
        """Return the pixels of the links that have a colour, and of a ball of this opacity."""
        poses = self._robot.link_poses(q)
        for index, link in enumerate(self._robot.elements):
            self._data.mocap_pos[index] = poses[link][:3, 3]
            self._data.mocap_quat[index] = np.roll(to_quaternion(poses[link]), 1)
            self._model.geom(link).rgba = (*colors[link], 1) if link in colors else 0
        self._model.site_rgba[0, 3] = opacity
        mujoco.mj_forward(self._model, self._data)
        self._renderer.update_scene(self._data, self._camera)
        for line in _GRID + lines:
            self._add_line(line)
        return self._renderer.render()

    def _add_line(self, line: Line) -> None:
        scene, kind = self._renderer.scene, mujoco.mjtGeom.mjGEOM_LINE
        for start, end in pairwise(line.points):
            geom = scene.geoms[scene.ngeom]
            scene.ngeom += 1
            mujoco.mjv_initGeom(geom, kind, [0] * 3, [0] * 3, [0] * 9, [*line.color, 1])
            mujoco.mjv_connector(geom, kind, line.pixels, start, end)
            geom.emission = 1


def film(cell: Cell, commands: np.ndarray, path: np.ndarray) -> list[Image.Image]:
    """Return the views, in which lines trace the fingers since they last turned."""
    stage, views = Stage(), []
    links = cell.robot.link_names
    moving = links[2:]  # the ghost's base would only show through the ball
    sent, went = ([cell.robot.link_poses(q)[_TIP][:3, 3] for q in qs] for qs in (commands, path))
    for step in _FILMED:
        swing = slice(step - step % (_ROUND // 2), step + 1, 2)
        lines = [Line(sent[swing], WHITE, 6), Line(went[swing], COLORS[CLEAR], 7)]
        cell.scene.set_joints(commands[step])
        hit = {name for contact in cell.scene.check().contacts for name in contact.names}
        ghost_colors = {link: COLORS[COLLISION] if link in hit else WHITE for link in moving}
        ghost = stage.render(commands[step], ghost_colors, lines, opacity=0.2)
        arm = stage.render(path[step], dict.fromkeys(links, COLORS[CLEAR]), lines)
        empty = stage.render(path[step], {}, lines)
        shows_arm = (arm != empty).any(axis=2, keepdims=True)
        views.append(Image.fromarray(np.where(shows_arm, arm, ghost // 2 + empty // 2)))
    return views


def main() -> None:
    cell = Cell("Panda", {"ball": (Mesh.sphere(_RADIUS), from_rpy(_CENTRE))})
    commands, path = record(cell)
    judge = Judge(cell)
    if contacts := judge.contacts(path):
        sys.exit(f"the arm touched in {contacts} places")
    colliding = judge.touching(commands).sum()
    print(f"The arm never touched, though {colliding} of {len(commands)} commands would have.")
    save_gif(film(cell, commands, path), Path("docs/images/guard.gif"))


if __name__ == "__main__":
    main()
