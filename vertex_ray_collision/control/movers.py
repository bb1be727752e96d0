"""What moves without the guard: obstacles, what sensors see, the base and unguarded joints."""

import math
from collections.abc import Callable
from itertools import chain

import numpy as np

from ..scene.encounters import BASE, Drift, Drifts, Piece
from ..scene.snapshot import Snapshot
from ..sensing.sensed import sensors_of
from ..values import Bools, Floats
from .sighted import Sighted
from .trends import PATIENCE, Trends

_SIGHTED_SPREAD = 0.1  # of the speed of what a sensor sees, whose middle shifts with the view

SeenAt = Callable[[str], float]  # gives the time at which a body was where the scene has it


class Movers:
    """Watches one scene after another.

    Args:
        levers: About how far a unit of each joint moves any point of the robot.
        is_guarded: The joints that are not watched.
    """

    def __init__(self, levers: Floats, is_guarded: Bools) -> None:
        self._levers, self._others = np.maximum(levers, 1e-3), np.flatnonzero(~is_guarded)
        self._scene: Snapshot | None = None
        self._positions, self._axes = Trends[Piece](3), Trends[Piece](9)
        self._joints, self._values = Trends[int](1), list[float]()
        self._places: dict[Piece, tuple[Floats, float]] = {}  # of what has lately changed, and when
        self._sighted = Sighted()
        self._whole: tuple[Snapshot, Snapshot] | None = None  # a scene, and that with those things
        self._max_speeds: dict[str, float] = {}  # by body
        self._now = 0.0
        self._seen_at: SeenAt = self._guess_seen_at

    @property
    def are_still(self) -> bool:
        """Whether nothing is seen to move, and nothing has a `max_speed`."""
        signals = self._positions, self._axes, self._joints
        return not (self._max_speeds or any(it.show_motion for it in signals))

    def watch(self, scene: Snapshot, q: Floats, now: float, seen_at: SeenAt | None = None) -> None:
        """Takes the scene and the joints. Without `seen_at`, what has changed was seen just now."""
        self._now, self._seen_at = now, seen_at or self._guess_seen_at
        if (values := q[self._others].tolist()) != self._values:
            ways, self._values = (q * self._levers)[self._others, None], values
            self._joints.add(self._others.tolist(), np.full(len(ways), now), ways, now)
        if scene is not self._scene:
            self._follow_bodies(scene, self._scene or scene)
            for name, middle, time in self._sighted.update(scene, self._seen_at):
                self._positions.add([(name, 0)], np.array([time]), middle[None], now)
            self._scene, self._max_speeds = scene, _max_speeds(scene)

    def going_on(self) -> tuple[Snapshot, Drifts]:
        """Returns the scene with the things that its sensors see move, and how its bodies go on."""
        scene, found = self._scene, dict[Piece, Drift]()
        assert scene is not None
        for piece, (place, age, velocity, spread) in self._positions.moving(self._now):
            if piece[0] != BASE and piece[0] not in scene:
                spread += _SIGHTED_SPREAD * float(np.linalg.norm(velocity))
            found[piece] = Drift(place, velocity, spread=spread, age=age)
        for piece, (value, age, rate, spread) in self._axes.moving(self._now):
            axes, rates = value.reshape(3, 3).T, rate.reshape(3, 3).T
            spin = np.cross(axes, rates).sum(axis=0) / (2 * axes[0] @ axes[0])
            drift = found.get(piece) or Drift(self._places[piece][0], age=age)
            found[piece] = drift._replace(spin=spin, spread=drift.spread + spread / 2)
        base = found.pop((BASE, 0), None)
        if things := {name for name, _ in found if name not in scene}:
            if self._whole is None or self._whole[0] is not scene:
                self._whole = scene, self._sighted.added_to(scene, things)
            scene = self._whole[1]
        return scene, Drifts({it: drift for it, drift in found.items() if _has(scene, it)}, base)

    def joint_velocities(self) -> Floats:
        """Returns how the joints go on that are not guarded, (joints,)."""
        velocities = np.zeros(len(self._levers))
        for joint, trend in self._joints.moving(self._now):
            velocities[joint] = trend.rate[0] / self._levers[joint]
        return velocities

    def roaming(self) -> dict[Piece, Drift]:
        """Returns how the bodies may move that have a `max_speed`."""
        assert self._scene is not None
        return {
            (name, index): Drift(spread=speed, age=max(self._now - self._seen_at(name), 0))
            for name, speed in self._max_speeds.items()
            for index in range(len(self._scene.body(name).elements))
        }

    def rank(self, name: str) -> float:
        """Returns a number that is higher for the one of two bodies whose motion brings them near.

        First comes what moves by itself, then what more of the moving joints carry, then the robot.
        """
        pieces = chain(self._positions.moving(self._now), self._axes.moving(self._now))
        if name in self._max_speeds or any(body == name for (body, _), _ in pieces):
            return math.inf
        assert self._scene is not None
        assert self._scene.robot is not None
        kinematics, holder = self._scene.robot.kinematics, self._scene.body(name).holder
        if holder not in kinematics.mounts:
            return 0
        joints = [kinematics.index[joint] for joint in kinematics.joints_moving([holder])]
        return 1 + int(np.count_nonzero(self.joint_velocities()[joints]))

    def _follow_bodies(self, scene: Snapshot, before: Snapshot) -> None:
        pieces, poses, radii = scene.displaced(before)
        if scene.base.tobytes() != before.base.tobytes():
            pieces, poses = [*pieces, (BASE, 0)], np.concatenate([poses, scene.base[None]])
            radii = np.append(radii, self._levers.max())
        if not pieces:
            return
        now = self._now
        self._places = {key: it for key, it in self._places.items() if now <= it[1] + PATIENCE}
        self._places |= {key: (it, now) for key, it in zip(pieces, poses[:, :3, 3], strict=True)}
        times = np.array([self._seen_at(name) for name, _ in pieces])
        sizes = 2 ** np.ceil(np.log2(np.maximum(radii, 1e-3)))  # so that growing is no turning
        axes = poses[:, :3, :3] * sizes[:, None, None]
        self._positions.add(pieces, times, poses[:, :3, 3], now)
        self._axes.add(pieces, times, axes.reshape(-1, 9), now)

    def _guess_seen_at(self, name: str) -> float:
        """A pose that has long been the same is taken as still true."""
        _, changed = self._places.get((name, 0), (None, self._now))
        return changed if self._now - changed < PATIENCE else self._now


def _max_speeds(scene: Snapshot) -> dict[str, float]:
    speeds = {name: known.options.max_speed for name, known in sensors_of(scene).items()}
    speeds |= {body.name: body.max_speed for body in scene.table.roaming_bodies}
    return {name: speed for name, speed in speeds.items() if speed}


def _has(scene: Snapshot, piece: Piece) -> bool:
    return piece[0] in scene and piece[1] < len(scene.body(piece[0]).elements)
