"""Signed distances of all near pairs."""

from dataclasses import dataclass

import numpy as np

from ..values import Bools, Floats

_ROW_WIDTH = 14  # DistanceRow, in the kernel


@dataclass(frozen=True, eq=False, repr=False)
class Distances:
    """One row for each checked pair within a limit, nearest first. Vectors are in the world frame.

    Attributes:
        names: The two bodies of each pair.
        distances: Metres between the unpadded surfaces, (n,). A negative one is a depth: moving
            the second body that far along the normal parts the two. For concave bodies that shift
            is locally least, and a part that is too wide for its slot must leave the slot.
        points: One point on each body, (n, 2, 3). The second is the first plus distance times
            normal.
        normals: The unit vector along which the second body gets away, (n, 3).
        gradients: How each distance changes with each joint value, (n, joints). It has no columns
            when the poses did not come from joint values.
        paddings: The distance at which each pair collides, (n,). A negative one allows contact.
        is_self: Whether both bodies are links or carried objects, (n,).
        has_own_padding: Whether the padding comes from a `pad` rule, (n,).
        is_enclosed: Whether one body is wholly inside the other, (n,).
    """

    names: list[tuple[str, str]]
    distances: Floats
    points: Floats
    normals: Floats
    gradients: Floats
    paddings: Floats
    is_self: Bools
    has_own_padding: Bools
    is_enclosed: Bools

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        if not self.names:
            return "<no near pairs>"
        return f"<{len(self)} near pairs; nearest {self.names[0]} at {self.distances[0]:.6g} m>"


def unpack(
    names: list[tuple[str, str]], rows: bytearray, gradients: bytearray, joints: int
) -> Distances:
    """Makes the kernel's answer into arrays that the caller may change."""
    count = len(names)
    table = np.frombuffer(rows).reshape(count, _ROW_WIDTH)
    flags = table[:, 11:].astype(np.bool_)
    return Distances(
        names=names,
        distances=table[:, 0],
        points=table[:, 1:7].reshape(count, 2, 3),
        normals=table[:, 7:10],
        gradients=np.frombuffer(gradients).reshape(count, joints),
        paddings=table[:, 10],
        is_self=flags[:, 0],
        has_own_padding=flags[:, 1],
        is_enclosed=flags[:, 2],
    )
