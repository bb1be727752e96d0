"""Shares out the triangles, rays or points that RViz can draw smoothly."""

import numpy as np


def shares(sizes: list[int], budget: int) -> list[int]:
    """Split a budget evenly, passing on what the small ones do not need."""
    result, left = list(sizes), budget
    for place, index in enumerate(np.argsort(sizes, kind="stable")):
        result[index] = min(sizes[index], left // (len(sizes) - place))
        left -= result[index]
    return result


def shares_by_group(sizes: list[int], in_first: list[bool], budget: int) -> list[int]:
    """Split a budget between two groups, then within each, so that no crowd starves the other."""
    groups = [[i for i, flag in enumerate(in_first) if flag == side] for side in (True, False)]
    needs = [[sizes[i] for i in group] for group in groups]
    budgets = shares([sum(need) for need in needs], budget)
    result: dict[int, int] = {}
    for group, need, own in zip(groups, needs, budgets, strict=True):
        result.update(zip(group, shares(need, own), strict=True))
    return [result[i] for i in range(len(sizes))]
