"""What a sensor knows, and how one more frame changes it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from threading import Event
from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..geometry.cloud import Cloud, Points
from ..kernel import _native
from ..scene.body import Body, Role
from ..scene.snapshot import Snapshot
from ..values import Floats
from .arrivals import Arrivals
from .blank import BlindZone, blank_share
from .fit import Fit
from .frozen import Showing, first_showing
from .grasp import Grip, grips_of
from .misfit import Misfit
from .options import SensorOptions, is_held
from .rays import Rays, pixel_angle, returns_among, sampled
from .reach import NOWHERE, reach_of
from .sensed import Sensed, Shadow

# Stereo matching may fatten the robot by this much beyond the self filter, whichever is most.
_FRINGE_RADIANS, _FRINGE_METRES, _FRINGE_PIXELS = 0.04, 0.04, 4
_NEAREST = 0.25  # metres from the sensor, within which the fringe's angle grows no more
_TOO_SOON = 0.03  # the share of its range by which a return of the robot may come too soon
_THICKNESS = 0.03  # metres that what hides the robot is taken to have


class Frame(NamedTuple):
    """One frame of a sensor.

    Attributes:
        points: As `checked_points` returns them.
        pose: World from sensor when it was taken.
        scene: As it stood then. Bodies without a pose filter nothing.
        elapsed: The seconds since the frame before.
        origin_known: False if the rays may start elsewhere than at `pose`. Then `range` is not
            applied, nothing is seen free, and the model does not check the sensor.
        min_valid: The least share of its rays that must have a return.
    """

    points: Points
    pose: Floats
    scene: Snapshot
    elapsed: float
    origin_known: bool = True
    min_valid: float = 0.0


@dataclass(frozen=True, eq=False)
class Memory:
    """The voxels that a sensor takes to be occupied, as a cloud in the world frame. Immutable.

    Attributes:
        name: That of the sensor's obstacle.
        objects: The modelled objects, by name and kind, that the last frame was filtered with.
        guarded: As in `Sensed`. All of a sensor's memories share it.
    """

    name: str
    options: SensorOptions
    cloud: Cloud = field(default_factory=lambda: Cloud([]))
    voxels: _native.VoxelMemory = field(default_factory=_native.VoxelMemory)
    objects: frozenset[tuple[str, object]] = frozenset()
    fit: Fit = field(default_factory=Fit)
    shadow: Shadow = field(default_factory=Shadow.none)
    arrivals: Arrivals = field(default_factory=Arrivals)
    grips: tuple[Grip, ...] = ()
    blind_zone: BlindZone = field(default_factory=BlindZone)
    showing: Showing | None = None
    guarded: Event = field(default_factory=Event)

    @property
    def sensed(self) -> Sensed:
        """What goes with the cloud into the scene."""
        view = self.voxels.view
        return Sensed(self.options, self.fit, self.shadow, view, self.arrivals, self.guarded)

    @property
    def held(self) -> dict[str, Body]:
        """What the touch links carry, by name."""
        return {grip.name: grip.held for grip in self.grips if grip.held}

    def after_frame(self, frame: Frame) -> Memory:
        """Return the memory after one more frame. Most of the work is done without the GIL.

        Raises:
            VertexRayError: The frame is blank or frozen, or it contradicts the model.
        """
        memory, frame, left = self._checked(frame)._gripping(frame)
        memory = memory._with_points(frame, left)
        view, options = memory.voxels.view, self.options
        return replace(
            memory, grips=tuple(it.checked(frame.scene, view, options) for it in memory.grips)
        )

    def overflow_warning(self) -> str | None:
        """Say so if the last frame pushed remembered points out for lack of room."""
        if self.voxels.horizon == np.inf:
            return None
        return (
            "the memory is full, so the remembered points farthest from the robot are dropped; "
            "raise voxel, or lower memory or range"
        )

    def _checked(self, frame: Frame) -> Memory:
        """Return the memory with what the frame shows of the sensor itself."""
        options, pose, scene = self.options, frame.pose, frame.scene
        sample, nearest = sampled(frame.points), options.range[0] * frame.origin_known
        blank = blank_share(frame.points, sample, nearest, frame.min_valid)
        if not frame.origin_known:
            if blank[0]:
                raise VertexRayError(blank[1])
            return self
        returns = returns_among(sample)
        if blank[0]:
            self.blind_zone.check(blank, pose, scene, self.cloud, options)
            blind_zone = self.blind_zone
        else:
            blind_zone = self.blind_zone.after(returns_among(returns, nearest), pose)
        rays = Rays.traced(returns, pose, scene, options)
        showing = first_showing(self.showing, Showing(rays, pose))
        misfit = Misfit(rays, pose, scene, options)
        misfit.check(self.fit, is_first=self.showing is None)
        fit = self.fit.after(rays, misfit.counts, scene, options.self_filter)
        return replace(self, fit=fit, blind_zone=blind_zone, showing=showing)

    def _gripping(self, frame: Frame) -> tuple[Memory, Frame, Floats]:
        """Return also the frame with what is held in its scene, and the points that were let go."""
        scene, left = frame.scene, [np.empty((0, 3))]
        if not (self.options.touch_links and scene.robot):
            return self, frame, left[0]
        builder, grips = scene.edit(), []
        known = {(grip.jaws, grip.holder): grip for grip in self.grips}  # the URDF may change
        for fresh in grips_of(scene.robot, self.name, self.options.touch_links):
            before = known.get((fresh.jaws, fresh.holder), fresh)
            grip, points = before.after_frame(scene, self.cloud, self.shadow, self.options)
            if grip.held:
                builder.put(grip.held, grip.pose(scene))
            elif grip.name in scene:
                builder.remove(grip.name)
            grips.append(grip)
            left.append(points)
        frame = frame._replace(scene=builder.snapshot())
        return replace(self, grips=tuple(grips)), frame, np.vstack(left)

    def _with_points(self, frame: Frame, left: Floats) -> Memory:
        scene, options = frame.scene, self.options
        if not frame.origin_known:
            options = replace(options, range=(0.0, np.inf))
        objects = {(body.name, _kind(body)) for body in scene.bodies if body.role is not Role.LINK}
        new = {key for key in objects - self.objects if scene.pose(key[0]) is not None}
        voxels = _native.take_frame(
            scene.world,
            frame.points,
            np.ascontiguousarray(frame.pose),
            frame.origin_known,
            frame.elapsed,
            sorted(scene.table.entry(name).slot for name, _ in new),
            self._tolerances(frame),
            reach_of(scene, options.padding) if options.memory is None else NOWHERE,
            left,
            options.for_kernel(),
            self.voxels,
        )
        cloud = Cloud._from_kernel(voxels.cloud, options.radius)
        shadow = self.shadow.behind(voxels, self.name, scene, options)
        earlier = Arrivals()  # with no frame to compare with, none are sought
        if self.guarded.is_set():
            shadow.prepare()
            earlier = self.arrivals
        return replace(
            self,
            cloud=cloud,
            voxels=voxels,
            objects=(self.objects & objects) | new,
            shadow=shadow,
            arrivals=earlier.after(cloud, voxels.view, frame.elapsed),
        )

    def _tolerances(
        self, frame: Frame
    ) -> tuple[float, float, float, float, float, list[tuple[int, float]]]:
        """Return them as `Tolerances` in the kernel's frame.hpp."""
        self_filter, entry = self.options.self_filter, frame.scene.table.entry
        pixel = pixel_angle(frame.points)
        thickness = 0.0 if self.options.touch_links else _THICKNESS
        rays = self.showing.rays if self.showing else None
        nearest = rays.ranges[rays.robot["explains"] > 0].min(initial=np.inf) if rays else np.inf
        angle = max(_FRINGE_RADIANS, _FRINGE_METRES / max(nearest, _NEAREST))
        fringe = min(max(angle / pixel, _FRINGE_PIXELS), 1000)
        flush = max(self_filter / 4, 4 * (self.fit.error or 0))
        filters = self.fit.filters.items() if frame.origin_known else ()
        tighter = [(entry(name).slot, metres) for name, metres in filters if metres < self_filter]
        return pixel, fringe, _TOO_SOON, flush, thickness, tighter


def _kind(body: Body) -> object:
    """An object is new when it is attached or detached, and held points when they grow."""
    is_grasped = body.role is Role.CARRIED and is_held(body.name)
    return body.elements[0].mesh if is_grasped else body.role
