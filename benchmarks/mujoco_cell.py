"""A Panda with its gripper in MuJoCo, on a table, with a fixed camera and one on its wrist.

Pinocchio reads the URDF. MuJoCo moves the arm, finds its contacts, and draws or casts the frames.
"""

import math
import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

os.environ.setdefault("MUJOCO_GL", "egl")  # only the stereo cameras need it

import mujoco
import numpy as np
import pinocchio as pin

from vertex_ray_collision import Mesh, Scene
from vertex_ray_collision.geometry.poses import from_rpy

from . import robots
from .camera import look_at
from .mjcf import numbers, placed, skeleton
from .stereo import BASELINE, StereoMatcher


class Box(NamedTuple):
    """Metres. A loose box obeys physics; another stays where it is put."""

    size: Any
    centre: Any
    is_loose: bool = False


TABLE = Box((1.6, 1.6, 0.05), (0.2, 0, -0.026))
_ROOM = {
    "floor": Box((8, 8, 0.1), (0, 0, -0.85)),
    "ceiling": Box((8, 8, 0.1), (0, 0, 2.5)),
    **{f"wall_x{x}": Box((0.1, 8, 4), (x, 0, 1)) for x in (-1.4, 2.5)},
    **{f"wall_y{y}": Box((8, 0.1, 4), (0, y, 1)) for y in (-2.5, 2.5)},
}
# Each camera's link, its optical frame there, its degrees across and its minimum range.
CAMERAS = {
    "fixed": ("panda_link0", look_at((1.2, 0.45, 1.0), (0.3, 0, 0.35)), 70.0, 0.28),
    "wrist": ("panda_hand", from_rpy((0.06, 0.025, 0.02), (0.3, 0, -math.pi / 2)), 80.0, 0.15),
}
_STIFFNESS = (4500, 4500, 3500, 3500, 2000, 2000, 2000, 1000, 1000)
_LAG = 0.05  # seconds
_MUJOCO_FROM_OPTICAL = np.diag([1.0, -1.0, -1.0, 1.0])


def camera_pose(camera: str, q: np.ndarray) -> np.ndarray:
    """World from one of CAMERAS, by our own kinematics."""
    link, link_from_camera, *_ = CAMERAS[camera]
    return robots.load("Panda").link_poses(q)[link] @ link_from_camera


def table_scene(self_collision: bool) -> Scene:
    """The part of the cell that is modelled: the Panda and its table."""
    scene = Scene(robots.load("Panda"), self_collision=self_collision)
    scene.add("table", Mesh.box(TABLE.size), from_rpy(TABLE.centre))
    scene.ignore("panda_link0", "table")
    return scene


class PandaCell:
    """Joint values are the arm's seven and one finger's.

    Args:
        boxes: What is in the cell, besides the table and the room.
        size: The width and height of the images.
    """

    def __init__(self, boxes: Mapping[str, Box], size: tuple[int, int], seed: int = 0) -> None:
        self._size, self._random = size, np.random.default_rng(seed)
        self.matchers = {name: StereoMatcher(*size, *own[2:]) for name, own in CAMERAS.items()}
        self._links: list[str] = []  # of the robot's geoms
        self.model = mujoco.MjModel.from_xml_string(self._mjcf({"table": TABLE, **_ROOM, **boxes}))
        self.data = mujoco.MjData(self.model)

    @property
    def q(self) -> np.ndarray:
        return np.r_[self.data.qpos[:7], self.data.qpos[7:9].mean()]

    def set_joints(self, q: np.ndarray) -> None:
        self.data.qpos[:9] = self.data.ctrl[:] = np.r_[q, q[-1]]
        mujoco.mj_forward(self.model, self.data)

    def move(self, box: str, centre: Any) -> None:
        self.data.mocap_pos[self.model.body(box).mocapid[0]] = centre
        mujoco.mj_forward(self.model, self.data)

    def advance(self, command: np.ndarray, seconds: float) -> None:
        self.data.ctrl[:] = np.r_[command, command[-1]]
        mujoco.mj_step(self.model, self.data, round(seconds / self.model.opt.timestep))

    def contacts(self) -> set[tuple[str, str]]:
        """Each link or loose box that touches a box, with that box."""
        names = [[self.model.geom(g).name.split()[0] for g in c.geom] for c in self.data.contact]
        return {(b, a) if b in self._links else (a, b) for a, b in names}

    def gap(self, box: str) -> float:
        """The metres between the robot and a box, up to 0.5."""
        own, links = self.model.geom(box).id, np.flatnonzero(self.model.geom_conaffinity == 0)
        return min(
            mujoco.mj_geomDistance(self.model, self.data, own, it, 0.5, None) for it in links
        )

    def is_in_view(self, camera: str, box: str) -> bool:
        """Whether both eyes see a box's middle, away from the image's border."""
        geom, focal = self.data.geom(box), self.matchers[camera].focal
        for side in ("left", "right"):
            eye, hit = self.data.camera(f"{camera} {side}"), np.empty(1, np.int32)
            way = geom.xpos - eye.xpos
            mujoco.mj_ray(self.model, self.data, eye.xpos, way, None, True, -1, hit)
            x, y, back = way @ eye.xmat.reshape(3, 3)
            is_inside = (np.abs([x, y]) * focal < -0.33 * back * np.array(self._size)).all()
            if hit[0] != geom.id or not is_inside or -back < self.matchers[camera].min_range + 0.1:
                return False
        return True

    def stereo(self, camera: str) -> np.ndarray:
        """Depths by stereo matching, on two textured images with pixel noise. Needs OpenGL."""
        images = []
        for side in ("left", "right"):
            self._renderer.update_scene(self.data, f"{camera} {side}")
            grey = self._renderer.render()[..., 1]
            images.append((grey + self._random.normal(0, 2, grey.shape)).clip(0, 255).astype("u1"))
        return self.matchers[camera].depths(*images)

    def cast(self, camera: str) -> np.ndarray:
        """Depths by MuJoCo's rays, with noise of 1.5 mm at 1 m."""
        matcher, eye = self.matchers[camera], self.data.camera(f"{camera} left")
        rays = matcher.rays.reshape(-1, 3) @ (eye.xmat.reshape(3, 3) * (1, -1, -1)).T
        hit, depths = np.empty(len(rays), np.int32), np.empty(len(rays))
        scene = self.model, self.data, eye.xpos, rays.ravel()
        mujoco.mj_multiRay(*scene, None, True, -1, hit, depths, None, len(rays), 10.0)
        depths += self._random.normal(0, 0.0015, len(rays)) * depths**2
        depths[depths < matcher.min_range] = 0
        return depths.reshape(matcher.rays.shape[:2]).astype(np.float32)

    @cached_property
    def _renderer(self) -> mujoco.Renderer:
        return mujoco.Renderer(self.model, *self._size[::-1])

    def _mjcf(self, boxes: Mapping[str, Box]) -> str:
        urdf = str(robots.URDFS["Panda"])
        source = pin.buildModelFromUrdf(urdf)
        root, bodies = skeleton(source, compensated=True)
        root.find("option").attrib |= numbers(cone="elliptic", impratio=10)
        self._add_looks(root)
        actuators = SubElement(root, "actuator")
        for index, kp in enumerate(_STIFFNESS, 1):
            name, motion = source.names[index], source.joints[index].createData().S.ravel()
            kind, axis = ("slide", motion[:3]) if motion[:3].any() else ("hinge", motion[3:])
            servo = numbers(axis=axis, damping=kp * _LAG, armature=0.1)
            SubElement(bodies[index], "joint", servo, name=name, type=kind)
            SubElement(actuators, "position", numbers(kp=kp), joint=name)
        SubElement(SubElement(root, "equality"), "joint", joint1=name, joint2=source.names[8])
        shapes = pin.buildGeomFromUrdf(source, urdf, pin.COLLISION, package_dirs=str(robots.SHARE))
        for shape in shapes.geometryObjects:
            self._links.append(source.frames[shape.parentFrame].name)
            self._add_shape(root, bodies[shape.parentJoint], shape)
        for name, (link, link_from_camera, *_) in CAMERAS.items():
            frame = source.frames[source.getFrameId(link)]
            pose = frame.placement.homogeneous @ link_from_camera
            self._add_camera(bodies[frame.parentJoint], name, pose)
        for name, box in boxes.items():
            _add_box(bodies[0], name, box)
        return tostring(root, "unicode")

    def _add_looks(self, root: Element) -> None:
        visual, assets = SubElement(root, "visual"), SubElement(root, "asset")
        SubElement(visual, "global", numbers(offwidth=self._size[0], offheight=self._size[1]))
        SubElement(visual, "headlight", numbers(ambient=[0.6] * 3, specular=[0] * 3))
        SubElement(visual, "map", znear="0.01")
        SubElement(root, "statistic", extent="1")
        for name, pixels in (("fine", 24), ("coarse", 300)):
            speckles = numbers(width=pixels, rgb1=[0.25] * 3, markrgb=[1] * 3, random=0.5)
            SubElement(assets, "texture", speckles, name=name, builtin="flat", mark="random")
            SubElement(assets, "material", name=name, texture=name)

    def _add_shape(self, root: Element, body: Element, shape: pin.GeometryObject) -> None:
        name = f"{self._links[-1]} {len(self._links)}"
        common = placed(shape.placement) | numbers(name=name, material="fine", conaffinity=0)
        if shape.meshPath == "BOX":
            SubElement(body, "geom", common | numbers(size=shape.geometry.halfSide), type="box")
        else:
            SubElement(root.find("asset"), "mesh", name=name, file=shape.meshPath)
            SubElement(body, "geom", common, type="mesh", mesh=name)

    def _add_camera(self, body: Element, name: str, pose: np.ndarray) -> None:
        fovy = 2 * math.degrees(math.atan(self._size[1] / 2 / self.matchers[name].focal))
        for side, shift in (("left", 0), ("right", BASELINE)):
            eye = pin.SE3(pose @ from_rpy((shift, 0, 0)) @ _MUJOCO_FROM_OPTICAL)
            SubElement(body, "camera", placed(eye) | numbers(fovy=fovy), name=f"{name} {side}")


def _add_box(world: Element, name: str, box: Box) -> None:
    body = SubElement(world, "body", numbers(pos=box.centre), name=name)
    if box.is_loose:
        SubElement(body, "freejoint")
    else:
        body.set("mocap", "true")
    material = "coarse" if max(box.size) > 1 else "fine"
    shape = numbers(size=np.divide(box.size, 2), condim=4)
    SubElement(body, "geom", shape, name=name, type="box", material=material)
