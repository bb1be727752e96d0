"""Finds the occupied leaves in the data of an octomap_msgs/Octomap.

The data lists the nodes of a tree of 16 levels, depth first. It is read one level at a time, with
arrays, so that a million nodes take no loop over them.
"""

from typing import NamedTuple

import numpy as np

from ..errors import VertexRayError
from ..values import Bools, Floats, Ints

_LEVELS = 16
_CHILD_SIDES = (np.arange(8)[:, None] >> np.arange(3) & 1) - 0.5  # bit 0 is x, 1 is y and 2 is z
_FULL_NODE = np.dtype([("log_odds", "<f4"), ("children", "u1")])
_OCCUPIED, _INNER = 2, 3  # a child's two bits in the binary encoding


class Leaves(NamedTuple):
    """Cubes, in voxels: their centres, (n, 3), and their edges, (n,), which are powers of two."""

    centers: Floats
    edges: Floats


def occupied_leaves(data: bytes, binary: bool) -> Leaves:
    """Return the occupied leaves of either encoding. Raises VertexRayError if it is damaged."""
    if not data or len(data) % (2 if binary else _FULL_NODE.itemsize):
        raise _damaged()
    if binary:  # only inner nodes are listed, with two bits for each child
        kinds = np.frombuffer(data, "<u2")[:, None] >> np.arange(0, 16, 2, dtype=np.uint16) & 3
        centers, edges = _locate(kinds == _INNER, _LEVELS - 1)
        parents, children = np.nonzero(kinds == _OCCUPIED)
        halves = edges[parents] / 2
        return Leaves(centers[parents] + _CHILD_SIDES[children] * halves[:, None], halves)
    nodes = np.frombuffer(data, _FULL_NODE)
    has_child = np.unpackbits(nodes["children"][:, None], axis=1, bitorder="little") != 0
    centers, edges = _locate(has_child, _LEVELS)
    occupied = (nodes["children"] == 0) & ~(nodes["log_odds"] < 0)
    return Leaves(centers[occupied], edges[occupied])


def _locate(has_child: Bools, deepest: int) -> Leaves:
    """Return the cube of each listed node. `has_child`, (n, 8), marks its listed children."""
    after = _subtree_ends(has_child.sum(axis=1))
    centers, edges = np.zeros((len(after), 3)), np.zeros(len(after))
    level = np.zeros(1, np.int64)
    for depth in range(deepest + 1):
        edge = 2.0 ** (_LEVELS - depth)
        edges[level] = edge
        following, below = level + 1, []
        for child in range(8):
            present = np.flatnonzero(has_child[level, child])
            nodes = following[present]
            centers[nodes] = centers[level[present]] + _CHILD_SIDES[child] * edge / 2
            following[present] = after[nodes]
            below.append(nodes)
        level = np.concatenate(below)
    if len(level):
        raise _damaged()
    return Leaves(centers, edges)


def _subtree_ends(child_counts: Ints) -> Ints:
    """Return for each node the place of the first node that is not below it.

    A subtree ends where the number of nodes still to come first drops below that at its start.
    """
    count = len(child_counts)
    to_come = np.concatenate([[1], 1 + np.cumsum(child_counts - 1)])
    if to_come[-1] != 0 or not (to_come[:-1] > 0).all():
        raise _damaged()
    keys = to_come * (count + 1) + np.arange(count + 1)
    ordered = np.sort(keys)
    return np.asarray(ordered[np.searchsorted(ordered, keys[:-1] - (count + 1))] % (count + 1))


def _damaged() -> VertexRayError:
    return VertexRayError("its data is no whole OcTree; check the field `binary`")
