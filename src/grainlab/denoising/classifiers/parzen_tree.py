"""Which group of points has the largest Σ exp(−distance²), without adding up every term."""

import numba
import numpy as np
from sklearn.neighbors import KDTree

_UNDECIDED = -1


class ParzenTree:
    """One k-d tree per group of points, whose nodes bound their points' share of the sum.

    A node of n points adds at most n · exp(−d²), with d the distance to its box, and by Jensen's
    inequality at least n · exp(−mean d²), which follows from its centroid and variance.
    """

    def __init__(self, groups: list[np.ndarray], leaf_size: int) -> None:
        self._trees = [KDTree(group, leaf_size=leaf_size) for group in groups]
        parts, roots, points = [], [0], 0
        for tree in self._trees:
            parts.append(_flatten(tree, roots[-1], points))
            roots.append(roots[-1] + len(parts[-1][1]))
            points += len(parts[-1][0])
        self._roots = np.array(roots[:-1])
        self._arrays = tuple(np.concatenate(arrays) for arrays in zip(*parts, strict=True))

    def leaders(self, X: np.ndarray) -> np.ndarray:
        """The index of the group with the largest sum at each row; the first of equal ones."""
        labels = self._search(X, np.zeros(len(X)))
        far = labels == _UNDECIDED
        if far.any():
            # Every term underflowed: measure them against the largest instead.
            closest = np.min([tree.query(X[far])[0][:, 0] for tree in self._trees], axis=0)
            labels[far] = self._search(X[far], np.square(closest) * (1 + 1e-14)).clip(0)
        return labels

    def _search(self, X: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        return _leaders(np.ascontiguousarray(X), shifts, self._roots, *self._arrays)


def _flatten(tree: KDTree, first_node: int, first_point: int) -> tuple[np.ndarray, ...]:
    """A tree's points in its order, and per node (start, stop, child), box, centroid, variance."""
    data, order, nodes, (low, high) = tree.get_arrays()
    points, start, stop = data.take(order, axis=0), nodes["idx_start"], nodes["idx_end"]
    # The tree is complete and stored level by level, so its leaves come last.
    inner, count = len(nodes) // 2, (stop - start)[:, None]
    centroid, scatter = np.empty_like(low), np.empty(len(nodes))
    centroid[inner:] = np.add.reduceat(points, start[inner:]) / count[inner:]
    deviations = points - centroid[inner:].repeat(count[inner:, 0], axis=0)
    scatter[inner:] = np.add.reduceat(np.einsum("ij,ij->i", deviations, deviations), start[inner:])
    level = inner
    while level:
        parents = np.arange(level // 2, level)
        a, b = 2 * parents + 1, 2 * parents + 2
        centroid[parents] = (count[a] * centroid[a] + count[b] * centroid[b]) / count[parents]
        between = np.square(centroid[a] - centroid[b]) * (count[a] * count[b] / count[parents])
        scatter[parents] = scatter[a] + scatter[b] + between.sum(axis=1)
        level //= 2
    child = np.where(nodes["is_leaf"], -1, first_node + 2 * np.arange(len(nodes)) + 1)
    links = np.column_stack([start + first_point, stop + first_point, child])
    return points, links, np.stack([low, high, centroid], axis=1), scatter / count[:, 0]


@numba.njit(inline="always")
def _term(squared_distance: float, shift: float) -> float:
    """A unit's value. No point is nearer than √shift, though a box may be."""
    return np.exp(min(shift - squared_distance, 0.0))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _leaders(
    X: np.ndarray,
    shifts: np.ndarray,
    roots: np.ndarray,
    points: np.ndarray,
    links: np.ndarray,
    boxes: np.ndarray,
    variances: np.ndarray,
) -> np.ndarray:
    """Open the nodes with the loosest bounds, round by round, until one group is sure to lead."""
    labels = np.empty(len(X), dtype=np.int64)
    nodes, groups = np.empty(len(links), dtype=np.int64), np.empty(len(links), dtype=np.int64)
    lows, highs = np.empty(len(links)), np.empty(len(links))
    exact, least, most = np.empty(len(roots)), np.empty(len(roots)), np.empty(len(roots))
    for t in range(len(X)):
        for group in range(len(roots)):
            nodes[group], groups[group], exact[group] = roots[group], group, 0.0
        bounded, size, loose = 0, len(roots), np.inf
        while True:
            for group in range(len(roots)):
                least[group] = most[group] = 0.0
            place, kept, loosest = 0, 0, 0.0
            while place < size:
                node, group = nodes[place], groups[place]
                start, stop, child = links[node, 0], links[node, 1], links[node, 2]
                low, high = lows[place], highs[place]
                if place >= bounded:
                    to_box, to_points = 0.0, variances[node]
                    for k in range(X.shape[1]):
                        x = X[t, k]
                        to_box += max(boxes[node, 0, k] - x, x - boxes[node, 1, k], 0.0) ** 2
                        to_points += (x - boxes[node, 2, k]) ** 2
                    low = (stop - start) * _term(to_points, shifts[t])
                    high = (stop - start) * _term(to_box, shifts[t])
                place += 1
                if high - low <= loose:
                    nodes[kept], groups[kept], lows[kept], highs[kept] = node, group, low, high
                    kept += 1
                    least[group] += low
                    most[group] += high
                    loosest = max(loosest, high - low)
                elif child >= 0:
                    nodes[size], nodes[size + 1] = child, child + 1
                    groups[size] = groups[size + 1] = group
                    size += 2
                else:
                    for point in range(start, stop):
                        squared = 0.0
                        for k in range(X.shape[1]):
                            squared += (X[t, k] - points[point, k]) ** 2
                        exact[group] += _term(squared, shifts[t])
            leader, rival = 0, 0.0
            for group in range(len(roots)):
                least[group] += exact[group]
                if least[group] > least[leader]:
                    leader = group
            for group in range(len(roots)):
                if group != leader:
                    rival = max(rival, most[group] + exact[group])
            if least[leader] > rival or loosest <= 1e-16 * least[leader]:
                labels[t] = leader if least[leader] > 1e-290 else _UNDECIDED
                break
            bounded, size, loose = kept, kept, loosest / 4
    return labels
