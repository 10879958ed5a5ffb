"""Sensor spots: small blobs, bright or dark and of any height, that stand out of the grain."""

import functools

import numba
import numpy as np

from grainlab.windows.ranks import window_median

_REACH = 4
_MOST_PIXELS = 20
_SEED, _SKIRT = 5.6, 4.1  # In standard deviations of the grain.
# What a seed turns out to be. Each kind stands further out of the clutter around it than the last.
# No limit in this module is a round number, which 8-bit data would meet exactly and so by chance.
_STRUCTURE, _BLOB, _ISOLATED, _IN_THE_OPEN, _SPIKE = range(5)


def find_spots(image: np.ndarray, background: np.ndarray, step: float, *, found: int) -> np.ndarray:
    """Flag the spots of a 2-D image, given its local median and the step between its levels.

    A pixel far outside the grain is followed to its connected neighbours. If they run on, it
    belongs to a line, an edge or a texture. If they end, it is a blob. Photographs have true
    blobs too, so how many of them are flagged depends on what else the image holds, and on the
    impulses already `found` in it.
    """
    residual = image - background
    size = np.abs(residual)
    grain = _grain(size, step)
    rows, columns = np.divmod(np.flatnonzero(size > _SEED * grain), image.shape[1])
    darkest, brightest = np.quantile(image.ravel()[:: image.size // 10_000 | 1], (0.005, 0.995))
    scene = float(max(brightest, background.max()) - min(darkest, background.min()))
    kinds = np.zeros(image.shape, np.uint8)
    counts = _trace(image, residual, grain, rows, columns, scene, kinds)
    blobs, isolated = counts[_BLOB:].sum(), counts[_ISOLATED:].sum()
    smooth = found > counts.sum() and counts.sum() < image.size / 500
    heights, sides = _cross(residual, grain, rows, columns)
    if (stars := _stars(heights, sides, background, grain)).any():
        for y, x in np.ndindex(3, 3):
            near = (rows[stars] + y - 1, columns[stars] + x - 1)
            kinds.flat[np.ravel_multi_index(near, kinds.shape, "clip")] = _STRUCTURE
        # A hot pixel, unlike a star, spills no light on its neighbours.
        hot = np.abs(heights) > np.maximum(2 * _SEED, 9.1 * np.abs(sides).max(axis=0))
        kinds[rows[hot], columns[hot]] = _SPIKE
        return kinds >= _SPIKE
    if smooth or (blobs > 1.5 * counts[_STRUCTURE] and isolated > blobs / 5):
        # The optics blur everything but the spots.
        spots = (kinds >= _BLOB) | _peaks(image, grain)
        return spots & (size > 3 * _SEED * grain) if _has_long_tail(size / grain) else spots
    if isolated > max(8, image.size / 1000, counts[_STRUCTURE] / 10, blobs / 3):
        return kinds >= _ISOLATED
    drawn = np.count_nonzero(size) < 0.4 * size.size
    if found and not drawn and counts[_IN_THE_OPEN] > max(8, isolated / 8):
        return kinds >= _ISOLATED  # Glints keep to things; these spots are strewn anywhere.
    return kinds >= _SPIKE


def _cross(
    residual: np.ndarray, grain: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The residual at each seed and at the four pixels beside it, in units of the grain."""
    y = np.add.outer([0, -1, 1, 0, 0], rows).clip(0, residual.shape[0] - 1)
    x = np.add.outer([0, 0, 0, -1, 1], columns).clip(0, residual.shape[1] - 1)
    values = residual[y, x] / grain[rows, columns]
    return values[0], values[1:]


def _stars(
    heights: np.ndarray, sides: np.ndarray, background: np.ndarray, grain: np.ndarray
) -> np.ndarray:
    """The seeds that are stars, if many are and the sky is empty. A lens lights all their sides."""
    peaks = (heights > 4 * _SEED) & (heights >= sides.max(axis=0))
    # The middle of a wide spot is lit all round too, but it is flat.
    dimmest = sides.min(axis=0)
    lit = (dimmest > np.maximum(0.021 * heights, 1.1)) & (dimmest < 0.71 * heights)
    if np.count_nonzero(peaks & lit) < max(8, np.count_nonzero(peaks) / 5):
        return np.zeros_like(lit)
    dark, bright = np.quantile(background[::4, ::4], (0.1, 0.7))
    return lit & (bright - dark < 4.1 * np.median(grain[::4, ::4]))


def _has_long_tail(deviations: np.ndarray) -> bool:
    """Whether the seeds are the tail of the grain, as in speckle: steep, and with no gap."""
    beyond = [np.count_nonzero(deviations > _SEED * times) for times in (2 / 3, 1, 2, 4)]
    below, low, high = -np.diff(beyond)
    return bool(below > 1.2 * low and low > max(4 * high, deviations.size / 1000))


def _peaks(image: np.ndarray, grain: np.ndarray) -> np.ndarray:
    """Pixels that stand out alike in all four directions: spots on slopes that hide them."""
    padded, (height, width) = np.pad(image, 1, "reflect"), image.shape
    sums = [
        padded[y : y + height, x : x + width] + padded[2 - y :, 2 - x :][:height, :width]
        for y, x in ((0, 0), (0, 1), (0, 2), (1, 0))
    ]
    least = image - functools.reduce(np.maximum, sums) / 2
    most = image - functools.reduce(np.minimum, sums) / 2
    limit = _SEED * grain
    return (least > np.maximum(limit, 0.53 * most)) | (most < np.minimum(-limit, 0.53 * least))


def _grain(size: np.ndarray, step: float) -> np.ndarray:
    """The grain's standard deviation, from a median of medians over about 25×25 pixels."""
    coarse = window_median(window_median(size[::2, ::2], 5)[::2, ::2], 5)
    sigma = np.maximum(1.48 * coarse, step).astype(np.float32)
    return np.ascontiguousarray(sigma.repeat(4, 0).repeat(4, 1)[: size.shape[0], : size.shape[1]])


@numba.njit(cache=True, nogil=True)
def _trace(
    image: np.ndarray,
    residual: np.ndarray,
    grain: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    scene: float,
    kinds: np.ndarray,
) -> np.ndarray:
    """Mark the blob around each seed with its kind, and count the seeds of each kind."""
    counts = np.zeros(5, np.int64)
    blob = np.empty((_MOST_PIXELS + 8, 2), np.int64)
    visited = np.zeros(image.shape, np.int32)
    for n in range(rows.size):
        y, x = rows[n], columns[n]
        height = abs(residual[y, x])
        sign = 1.0 if residual[y, x] > 0 else -1.0
        level = image[y, x] - residual[y, x] + sign * max(0.37 * height, _SKIRT * grain[y, x])
        blob[0, 0], blob[0, 1], visited[y, x] = y, x, n + 1
        area = _flood(image, level, sign, blob, visited)
        kind = _STRUCTURE
        if area:
            clutter, rivals = _clutter(residual, y, x, visited)
            sharp = sign * _rim(residual, blob[:area], visited) < 0.09 * height
            if height > 4.1 * clutter:
                kind = _BLOB
            if height > 8.1 * clutter and sharp and rivals < 4:
                kind = _ISOLATED
                if area > 1 and height > max(40.1 * clutter, 0.11 * scene) and not rivals:
                    kind = _IN_THE_OPEN
                # A lone pixel is rarely true; a wider blob may be a dot in a drawing, or a glint.
                least = 0.1 if area == 1 else 1.01
                if height > 20.1 * clutter and rivals < 2 and height > least * scene:
                    kind = _SPIKE
        counts[kind] += 1
        for k in range(area):
            kinds[blob[k, 0], blob[k, 1]] = max(kinds[blob[k, 0], blob[k, 1]], kind)
    return counts


@numba.njit(inline="always")
def _flood(
    image: np.ndarray, level: float, sign: float, blob: np.ndarray, visited: np.ndarray
) -> int:
    """Gather the pixels past `level` that touch ``blob[0]``; their count, or 0 if they run on."""
    seed_y, seed_x = blob[0, 0], blob[0, 1]
    stamp, area, done = visited[seed_y, seed_x], 1, 0
    while done < area:
        at_y, at_x = blob[done, 0], blob[done, 1]
        if area > _MOST_PIXELS or max(abs(at_y - seed_y), abs(at_x - seed_x)) > _REACH:
            return 0
        for y in range(max(at_y - 1, 0), min(at_y + 2, image.shape[0])):
            for x in range(max(at_x - 1, 0), min(at_x + 2, image.shape[1])):
                if visited[y, x] != stamp and sign * (image[y, x] - level) > 0:
                    blob[area, 0], blob[area, 1], visited[y, x] = y, x, stamp
                    area += 1
        done += 1
    return area


@numba.njit(inline="always")
def _clutter(residual: np.ndarray, at_y: int, at_x: int, visited: np.ndarray) -> tuple[float, int]:
    """The mean size of the residual around a blob, and how many pixels there rival it."""
    cap = abs(residual[at_y, at_x]) * 0.49  # Other spots must not hide this one.
    total, count, rivals = 0.0, 0, 0
    for y in range(max(at_y - _REACH, 0), min(at_y + _REACH + 1, residual.shape[0])):
        for x in range(max(at_x - _REACH, 0), min(at_x + _REACH + 1, residual.shape[1])):
            if visited[y, x] != visited[at_y, at_x]:
                total += min(abs(residual[y, x]), cap)
                rivals += abs(residual[y, x]) > cap
                count += 1
    return total / count if count >= 8 else np.inf, rivals


@numba.njit(inline="always")
def _rim(residual: np.ndarray, blob: np.ndarray, visited: np.ndarray) -> float:
    """The mean residual just outside a blob. Whatever came through a lens fades; a spot stops."""
    total, count = 0.0, 0
    for k in range(len(blob)):
        at_y, at_x = blob[k, 0], blob[k, 1]
        for y in range(max(at_y - 1, 0), min(at_y + 2, residual.shape[0])):
            for x in range(max(at_x - 1, 0), min(at_x + 2, residual.shape[1])):
                if visited[y, x] != visited[at_y, at_x]:
                    total += residual[y, x]
                    count += 1
    return total / max(count, 1)
