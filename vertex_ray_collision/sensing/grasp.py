"""What lies between fingers that close is carried until they open."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geometry.cloud import Cloud
from ..geometry.poses import IDENTITY, apply, inverse
from ..kernel import _native
from ..robot.fingers import fingers
from ..robot.robot import Element, Robot
from ..scene.body import Body, Role
from ..scene.snapshot import Snapshot
from ..values import Bools, Floats
from .options import SensorOptions, held_name
from .rays import lengths
from .sensed import Shadow

_CLOSING, _OPENING = 0.001, 0.002  # metres that each finger moves
_LARGEST = 0.25  # metres from the fingers, of a thing
_SMALL = 0.1  # metres across a thing that is taken whole
_JOINED, _APART = 1.8, 2.5  # voxels between the centres of two that touch, and two that do not


class _Rest(NamedTuple):
    """What joined the held points when they were grasped. It may be the thing, or its neighbour.

    Attributes:
        points: In the holder's frame.
        place: Where it was grasped, in the world.
        around: All the points that were near that place.
    """

    points: Floats
    place: Floats
    around: Floats


@dataclass(frozen=True, eq=False)
class Grip:
    """One gripper's touch links, and what they hold.

    Attributes:
        jaws: The links that close on things.
        holder: The link that they hang from.
        opening: How far the jaws were from their middle when they last closed or opened.
    """

    name: str
    jaws: tuple[str, ...]
    holder: str
    opening: float | None = None
    held: Body | None = None
    rest: _Rest | None = None

    def after_frame(
        self, scene: Snapshot, seen: Cloud, shadow: Shadow, options: SensorOptions
    ) -> tuple[Grip, Floats]:
        """Return the grip in a frame's scene, and the points in the world that it has let go of."""
        nothing = np.empty((0, 3))
        if any(scene.pose(jaw) is None for jaw in self.jaws):
            return self, nothing
        centres = np.array([_corners(scene, jaw).mean(axis=0) for jaw in self.jaws])
        opening = float(lengths(centres - centres.mean(axis=0)).mean())
        if self.opening is None or opening > self.opening + _OPENING:
            left = self._let_go(scene) if self.held else nothing
            return replace(self, opening=opening, held=None, rest=None), left
        if opening < self.opening - _CLOSING:
            grip = self if self.held else self._closed_on(scene, seen, shadow.cloud, options)
            return replace(grip, opening=opening), nothing
        return self._with_followers(scene, seen, options), nothing

    def checked(self, scene: Snapshot, view: _native.View, options: SensorOptions) -> Grip:
        """Return an empty grip if a frame sees through most of what it holds."""
        if self.held is None or scene.pose(self.holder) is None:
            return self
        held = Cloud(apply(self.pose(scene), self._points()), options.radius)
        missing = np.frombuffer(_native.seen_past(held._shape, view)).reshape(-1, 3)
        return replace(self, held=None, rest=None) if len(missing) > len(held) / 2 else self

    def pose(self, scene: Snapshot) -> Floats:
        """Return world from the holder."""
        pose = scene.pose(self.holder)
        assert pose is not None
        return pose

    def _let_go(self, scene: Snapshot) -> Floats:
        """The jaws have closed over some of the points."""
        points = apply(self.pose(scene), self._points())
        for jaw in self.jaws:
            points = points[~_within_hull(_corners(scene, jaw), points)]
        return points

    def _points(self) -> Floats:
        cloud = self.held.elements[0].mesh if self.held else Cloud([])
        assert isinstance(cloud, Cloud)
        return cloud.points

    def _closed_on(
        self, scene: Snapshot, seen: Cloud, shadow: Cloud, options: SensorOptions
    ) -> Grip:
        """Take what is between the jaws, and what is close beside that."""
        corners = np.vstack([_corners(scene, jaw) for jaw in self.jaws])
        middle, step = corners.mean(axis=0), _JOINED * options.voxel
        near = _near(seen, middle)
        is_between = _within_hull(corners, near)
        hidden = _near(shadow, middle)
        hidden = hidden[_within_hull(corners, hidden) & ~is_between.any()]
        if len(hidden) and len(near):  # only its lid is seen
            is_between[lengths(near - hidden.mean(axis=0)).argmin()] = True
        if not is_between.any():
            return self
        joined = near[_joined(near, is_between, step)]
        is_taken = _are_near(joined, near[is_between], options.self_filter / 2 + 1e-6)
        is_taken |= np.linalg.norm(np.ptp(joined, axis=0)) < _SMALL
        to_holder = inverse(self.pose(scene))
        rest = _Rest(apply(to_holder, joined[~is_taken]), middle, near)
        points = apply(to_holder, np.vstack([joined[is_taken], hidden]))
        return replace(self._holding(points, options), rest=rest)

    def _with_followers(self, scene: Snapshot, seen: Cloud, options: SensorOptions) -> Grip:
        """Take those of the rest that are seen to have come along, to where nothing was."""
        if (rest := self.rest) is None:
            return self
        places = apply(self.pose(scene), rest.points)
        follows = lengths(places - rest.place) < _LARGEST
        if not follows.any():
            return replace(self, rest=None)
        follows &= ~_are_near(places, rest.around, _APART * options.voxel)
        if follows.any():
            follows &= _are_near(places, _near(seen, rest.place), options.voxel)
        if not follows.any():
            return self
        grip = self._holding(np.vstack([self._points(), rest.points[follows]]), options)
        return replace(grip, rest=rest._replace(points=rest.points[~follows]))

    def _holding(self, points: Floats, options: SensorOptions) -> Grip:
        elements = (Element(Cloud(points), IDENTITY),)
        touching = frozenset((self.holder, *options.touch_links))
        body = Body(self.name, elements, Role.CARRIED, self.holder, touch_links=touching)
        return replace(self, held=body)


@lru_cache(8)
def grips_of(robot: Robot, sensor: str, touch_links: tuple[str, ...]) -> tuple[Grip, ...]:
    """Return an open grip for each gripper among the touch links."""
    kinematics = robot.kinematics
    of_grippers = {name for name, it in zip(kinematics.names, fingers(robot), strict=True) if it}
    hands = defaultdict(list)  # by the arm's joints that move them
    for link in touch_links:
        if link in robot.elements:
            hands[frozenset(kinematics.joints_moving([link])) - of_grippers].append(link)
    grips: list[Grip] = []
    for links in hands.values():
        jaws = [
            link for link in links if of_grippers.intersection(kinematics.joints_moving([link]))
        ]
        still = (a for a in _ancestors(robot, jaws[:1]) if a in robot.elements)
        holder = next(
            (a for a in still if of_grippers.isdisjoint(kinematics.joints_moving([a]))), ""
        )
        if holder:
            if len({kinematics.mounts[jaw].frame for jaw in jaws}) == 1:  # against a fixed jaw
                jaws = list(dict.fromkeys([*links, holder]))
            grips.append(Grip(held_name(sensor, len(grips)), tuple(jaws), holder))
    return tuple(grips)


def _ancestors(robot: Robot, links: list[str]) -> Iterator[str]:
    parents = {joint.child: joint.parent for joint in robot.description.joints}
    for link in links:
        above = link
        while above := parents.get(above, ""):
            yield above


def _corners(scene: Snapshot, link: str) -> Floats:
    """Return the corners of the boxes around a link's meshes, in the world."""
    pose = scene.pose(link)
    assert pose is not None
    return np.vstack([element.corners(pose) for element in scene.body(link).elements])


def _near(cloud: Cloud, place: Floats) -> Floats:
    return np.asarray(cloud.points[lengths(cloud.points - place) < _LARGEST])


def _are_near(points: Floats, others: Floats, metres: float) -> Bools:
    from scipy.spatial import KDTree

    return np.asarray(KDTree(others).query(points, distance_upper_bound=metres)[0] < np.inf)


def _within_hull(corners: Floats, points: Floats) -> Bools:
    from scipy.spatial import ConvexHull  # slow to import

    planes = ConvexHull(corners, qhull_options="QJ").equations
    return np.asarray((np.einsum("nj,pj->np", points, planes[:, :3]) + planes[:, 3] <= 0).all(1))


def _joined(points: Floats, seeds: Bools, step: float) -> Bools:
    """Return the points that a chain of short steps joins to one of the seeds."""
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    tree = KDTree(points)
    _, parts = connected_components(tree.sparse_distance_matrix(tree, step), directed=False)
    return np.isin(parts, parts[seeds])
