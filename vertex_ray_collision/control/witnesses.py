"""Remembers where a pair was nearest lately, so that it is held at several places at once.

A distance has one pair of nearest points. A flat face rests on several, and so does a hand in a
corner of one mesh or cloud. Held at one place at a time, they would rock from each to the next.
"""

from typing import NamedTuple

import numpy as np

from ..scene.distances import Distances
from ..scene.snapshot import Snapshot
from ..values import Floats
from .floors import Pair
from .twists import Twists, chain_frame, cross

_SAME_PLACE = 2e-3  # metres
_SAME_DIRECTION = 0.995  # a cosine
_MOST_PER_PAIR = 6
_LIFETIME = 0.5  # seconds
# A remembered place may sink with this acceleration, in m/s². So it soon is the nearest again and
# is renewed, or else it passes below the measured distance, which shows that its wall has ended.
_SINKING = 4e-3
_ENDED = 5e-5  # metres below the measured distance


class Witness(NamedTuple):
    """Two nearest points and their normal, fixed to the bodies."""

    pair: Pair
    frames: tuple[int, int]  # of the two bodies in the chain
    vectors: Floats  # (3, 4, 1): a point in the first frame; a point and the normal in the second
    time: float


class _Measurement(NamedTuple):
    scene: Snapshot
    near: Distances
    limiting: list[Pair]
    poses: Floats  # of the frames
    time: float


class Recalled(NamedTuple):
    """Witnesses as the robot stands now, a row each."""

    rows: list[int]  # of the same pair in the distances that were measured
    distances: Floats
    gradients: Floats


class Witnesses:
    """The nearest points that held the robot back lately."""

    def __init__(self, twists: Twists) -> None:
        self._twists = twists
        self._kept: list[Witness] = []
        self._last: _Measurement | None = None

    def forget(self) -> None:
        """Drops them all."""
        self._kept, self._last = [], None

    def remember(self, scene: Snapshot, near: Distances, limiting: list[Pair], time: float) -> None:
        """Takes note of the measured pairs that limit this step."""
        self._last = _Measurement(scene, near, limiting, self._twists.poses, time)

    def _keep(self, last: _Measurement, row: int) -> None:
        pair = last.near.names[row]
        first, second = (chain_frame(last.scene, name) for name in pair)
        in_world = np.ones((3, 4, 1))
        in_world[:2, :3, 0] = last.near.points[row]
        in_world[2, :3, 0] = last.near.normals[row]
        in_world[2, 3] = 0
        poses = last.poses[[first, second, second]]
        vectors = np.asarray(np.linalg.solve(poses, in_world), np.float64)
        same_pair = [index for index, witness in enumerate(self._kept) if witness.pair == pair]
        if len(same_pair) >= _MOST_PER_PAIR:
            del self._kept[same_pair[0]]
        self._kept.append(Witness(pair, (first, second), vectors, last.time))

    def recall(self, near: Distances, moved: float, time: float) -> Recalled | None:
        """Returns the witnesses that add to what was measured, and drops the rest.

        Args:
            moved: How far the joints have gone since the last step, summed.
        """
        row_of = {pair: row for row, pair in enumerate(near.names)}
        last, self._last = self._last, None
        for row, pair in enumerate(last.near.names if last else ()):
            if last and pair in last.limiting and pair in row_of:
                # A gradient changes smoothly for as long as the nearest place does not jump.
                change = np.abs(near.gradients[row_of[pair]] - last.near.gradients[row]).max()
                if change > _SAME_PLACE + moved:
                    self._keep(last, row)
        kept = [w for w in self._kept if w.pair in row_of and time - w.time < _LIFETIME]
        self._kept = kept
        if not kept:
            return None
        rows = np.array([row_of[witness.pair] for witness in kept])
        frames = np.array([(*witness.frames, witness.frames[1]) for witness in kept])
        vectors = (self._twists.poses[frames] @ np.array([w.vectors for w in kept]))[:, :, :3, 0]
        points, normals = vectors[:, 0], vectors[:, 2]
        distances = ((vectors[:, 1] - points) * normals).sum(axis=1)

        shifts = points - near.points[rows, 0]
        is_new = (shifts * shifts).sum(axis=1) > _SAME_PLACE**2
        is_new |= (normals * near.normals[rows]).sum(axis=1) < _SAME_DIRECTION
        useful = np.flatnonzero(is_new & (distances > near.distances[rows] - _ENDED))
        self._kept = [kept[index] for index in useful.tolist()]
        if not self._kept:
            return None
        jacobians = self._twists.jacobians
        wrenches = np.concatenate([normals, cross(points, normals)], axis=1)[:, None]
        gradients = (wrenches @ (jacobians[frames[:, 1]] - jacobians[frames[:, 0]]))[useful, 0]
        sunk = [_SINKING / 2 * (time - witness.time) ** 2 for witness in self._kept]
        return Recalled(rows[useful].tolist(), distances[useful] + sunk, gradients)
