"""Salt and pepper: the pixels at an image's extreme values that are not true black or white.

Noise strikes a pixel whatever its neighbours are. So the share of black pixels among
neighbourhoods with nothing dark in them is the density of pepper, and any kind of neighbourhood
in which black is much commoner than that holds true black. White is treated alike.
"""

import functools
import math

import numba
import numpy as np

_LEVELS = 8  # Octaves of the distance from an extreme to the nearest of the other neighbours.
_FAR = 3  # The octaves down to an eighth of the range.
# Neighbours at the same extreme: beside, diagonal, in line through the pixel; at the other; level.
_CONTEXTS = (5, 5, 2, 3, _LEVELS)
_EVIDENCE = 14.0  # Log odds against chance that make a run of extremes part of the picture.
_CAUTION = 3  # Noise that is kept spoils the fill around it; a true pixel refilled costs little.
_SPARSE = 0.01
_LEAST_DENSITY, _LEAST_COUNT = 2e-4, 4


def find_salt_and_pepper(image: np.ndarray) -> np.ndarray:
    """Flag salt and pepper in a 2-D image that spans 0 to 1; nothing if it is too rare to tell."""
    sides = (image == 0, image == 1)
    shares = [np.count_nonzero(side) / image.size for side in sides]
    mask = np.zeros(image.shape, bool)
    if sum(shares) * image.size < _LEAST_COUNT or min(image.shape) < 2:
        return mask
    two_level = bool((sides[0] | sides[1]).all())
    distances = (image, 1 - image)
    contexts = [_contexts(_symbols(distance)) for distance in distances]
    densities = [
        _density(distance, kinds, share, min(shares), two_level=two_level)
        for distance, kinds, share in zip(distances, contexts, shares, strict=True)
    ]
    paper = int(np.argmax(shares))
    if shares[paper] > max(0.6, 3 * densities[paper]) and not densities[1 - paper]:
        return mask  # Specks of paper inside the marks of a clean page are part of the marks.
    if two_level and densities[paper] > 0.97 * shares[paper] and densities[1 - paper]:
        # Thin print has no solid ink in which to count specks, and not all the paper is noise.
        densities[paper] = densities[1 - paper]
    if not 0 < sum(densities) < 0.99:
        return mask
    for side, kinds, density in zip(sides, contexts, densities, strict=True):
        if density:
            odds = 1 if two_level else _CAUTION
            true = side & _is_picture(side, kinds, density, sum(densities) - density, odds)
            if density > 0.12:
                true &= _crowd(true) >= 4  # Dense noise forms small clumps by chance.
            mask |= side & ~true
    if sum(densities) > _SPARSE:
        mask &= ~_solid(mask, *sides, *densities)
    return mask


def _symbols(distance: np.ndarray) -> np.ndarray:
    """Each pixel's octave of distance from 0, then codes for 1 and for 0 itself; padded."""
    octave = (126 - (distance.view(np.int32) >> 23)).clip(0, _LEVELS - 1).astype(np.uint8)
    black, white = distance == 0, distance == 1
    octave = octave * ~black + black * np.uint8(32) + white * np.uint8(16)
    return np.pad(octave, 1, "reflect")


@numba.njit(cache=True, nogil=True)
def _contexts(symbols: np.ndarray) -> np.ndarray:
    """Each pixel's kind of neighbourhood, as a flat index into `_CONTEXTS`."""
    contexts = np.empty((symbols.shape[0] - 2, symbols.shape[1] - 2), np.uint16)
    for y in range(contexts.shape[0]):
        top, row, bottom = symbols[y], symbols[y + 1], symbols[y + 2]
        for x in range(contexts.shape[1]):
            n, s, w, e = top[x + 1], bottom[x + 1], row[x], row[x + 2]
            nw, se, ne, sw = top[x], bottom[x + 2], top[x + 2], bottom[x]
            beside = (n >> 5) + (s >> 5) + (w >> 5) + (e >> 5)
            diagonal = (nw >> 5) + (se >> 5) + (ne >> 5) + (sw >> 5)
            in_line = ((n & s) | (w & e) | (nw & se) | (ne & sw)) >> 5
            other = ((n | s | w | e | nw | se | ne | sw) >> 4) & 1
            only_extremes = min(n, s, w, e, nw, se, ne, sw) >= 16
            level = max(n & 15, s & 15, w & 15, e & 15, nw & 15, se & 15, ne & 15, sw & 15)
            kind = ((beside * 5 + diagonal) * 2 + in_line) * 3 + (2 if only_extremes else other)
            contexts[y, x] = kind * _LEVELS + level
    return contexts


def _count(kinds: np.ndarray, side: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """For each kind of neighbourhood, the extreme pixels and all the pixels that have it."""
    others, hits = _tally(kinds.ravel(), side.ravel(), math.prod(shape))
    return [hits.reshape(shape), (others + hits).reshape(shape)]


@numba.njit(cache=True, nogil=True)
def _tally(kinds: np.ndarray, side: np.ndarray, count: int) -> np.ndarray:
    """`np.bincount` would first copy the kinds to 64 bits and search them for their range."""
    counts = np.zeros((2, count), np.int64)
    for i in range(len(kinds)):
        counts[np.uint8(side[i]), kinds[i]] += 1
    return counts


def _density(
    distance: np.ndarray,
    kinds: np.ndarray,
    share: float,
    rarer_share: float,
    *,
    two_level: bool,
) -> float:
    """The density of noise at `distance` 0, where `share` of all pixels are."""
    hits, totals = _count(kinds, distance == 0, _CONTEXTS)
    alone_hits, alone = hits[0, 0, 0], totals[0, 0, 0]
    # In a dark picture no neighbourhood is far from black, and the furthest half must serve.
    by_level = alone.sum(axis=0).cumsum()
    far = max(_FAR, int(np.searchsorted(by_level, by_level[-1] / 2)) + 1)
    # Pixels beside the other extreme show the density even if only part of the image is noisy.
    groups = [(alone_hits[k:, :far].sum(), alone[k:, :far].sum()) for k in (0, 1)]
    found, seen = max(
        groups, key=lambda group: (group[0] - 3 * math.sqrt(group[0])) / (group[1] + 1)
    )
    density = (found + 4 * rarer_share) / (seen + 4)
    # The plain share is exact unless the picture has true extremes, so use it where it agrees.
    density = min(max(share, density), density + 3 * math.sqrt(density / (seen + 4)))
    if two_level:
        # The dots of a halftone stand alone too, but never fall where noise would also fall.
        ceiling = ((hits + 3 * np.sqrt(hits) + 5) / (totals + 1e-9)).min()
        density = 0.0 if ceiling < density / 2 else density
    if density < _SPARSE and found:
        density *= _lands_in_the_open(distance, density)
    if density < _clipped_grain(distance):
        return 0.0
    enough = density >= _LEAST_DENSITY and (found >= _LEAST_COUNT or density > 0.1)
    return float(density) if enough else 0.0


def _clipped_grain(distance: np.ndarray) -> float:
    """The most pixels, as a share, that grain alone could push to the extreme, as in a dark frame.

    Grain that reaches 0 often leaves a pixel three times as far from it as its neighbour.
    """
    rows = distance[:: len(distance) // 64 | 1]
    between = (rows > 0) & (rows < 1)
    pairs = between[:, 1:] & between[:, :-1]
    one_sided = np.mean(rows == 1) < 0.005
    if between.mean() < (0.1 if one_sided else 0.35) or not pairs.any():
        return 0.0
    ratios = rows[:, 1:][pairs] / rows[:, :-1][pairs]
    rough = float(np.mean((ratios > 2.9) | (ratios < 1 / 2.9)))
    if one_sided and rough > 0.18:
        return 1.0
    return 4 * rough**2 if rough > 0.05 else 0.0


def _lands_in_the_open(distance: np.ndarray, density: float) -> bool:
    """Full stops and glints lie near other marks; sparse noise also lands far from any."""
    side = distance == 0
    open_ = _crowd(distance < 0.3) == 0
    if np.count_nonzero(open_) * density < 12:
        open_ = _crowd(side) == 0
    return bool(np.count_nonzero(side & open_) > np.count_nonzero(open_) * density / 4)


def _crowd(side: np.ndarray) -> np.ndarray:
    """How many other pixels of each 7×7 window are set."""
    padded = np.pad(side, 3).view(np.uint8)
    down = functools.reduce(np.add, (padded[k : k + side.shape[0]] for k in range(7)))
    return functools.reduce(np.add, (down[:, k : k + side.shape[1]] for k in range(7))) - side


def _is_picture(
    side: np.ndarray, kinds: np.ndarray, density: float, other: float, odds: float
) -> np.ndarray:
    """Where an extreme pixel is true at least `odds` times as often as it is noise."""
    crowd, usual = _crowd(side), 48 * density
    kinds = kinds * np.uint16(3)
    for deviations in (1, 3):
        kinds += crowd > usual + deviations * (math.sqrt(usual * (1 - density)) + 1)
    hits, totals = _count(kinds, side, (3 * math.prod(_CONTEXTS),))
    # How often a neighbourhood holds this extreme if the odds that it is true are `odds` to 1.
    rate = density + (1 - density - other) * odds * density / (odds * density + 1 - other)
    expected = rate * totals
    return (hits - 0.99 > expected + 2 * np.sqrt(expected * (1 - rate))).take(kinds)


def _solid(
    mask: np.ndarray, black: np.ndarray, white: np.ndarray, pepper: float, salt: float
) -> np.ndarray:
    """The masked pixels in true areas and lines that dense noise hides from a 3×3 window."""
    density = pepper + salt
    length = math.ceil(_EVIDENCE / -math.log(density)) | 1
    extreme = black | white
    block, vote = math.ceil(math.sqrt(length)) | 1, math.ceil(3 / (1 - density) - 1) // 2
    area = _inside_run(_inside_run(extreme, block).T, block).T
    down, across = _inside_run(extreme, length) & ~area, _inside_run(extreme.T, length).T & ~area
    kept = np.zeros(black.shape, bool)
    if not (area | down | across).any():
        return kept
    votes = np.pad(black.view(np.int8) - white.view(np.int8), (1, 0))
    sums = votes.cumsum(axis=1, dtype=np.int32).cumsum(axis=0, dtype=np.int32)
    half = length // 2
    for inside, (rows, columns) in ((area, (vote, vote)), (down, (half, 0)), (across, (0, half))):
        y, x = np.divmod(np.flatnonzero(inside & mask), inside.shape[1])
        top, bottom = np.clip([y - rows, y + rows + 1], 0, inside.shape[0])
        left, right = np.clip([x - columns, x + columns + 1], 0, inside.shape[1])
        voters = (bottom - top) * (right - left)
        total = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
        # Beyond the noise's own bias, the votes of a true area lean its way by 1 - density.
        lean = (total / voters - pepper + salt) * votes[y + 1, x + 1]
        sure = np.maximum(0.41 * (1 - density), 4 * np.sqrt(density / voters) - (1 - density))
        kept[y, x] |= lean > sure
    return kept


def _inside_run(mask: np.ndarray, length: int) -> np.ndarray:
    """Where `length` pixels down a column, centred there, are all set. Each step doubles a run."""
    runs, covered = np.pad(mask, ((length // 2, length // 2), (0, 0)), "reflect"), 1
    while covered < length:
        step = min(covered, length - covered)
        runs, covered = runs[:-step] & runs[step:], covered + step
    return runs
