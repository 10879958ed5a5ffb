"""Pages of a stack that lack a class, such as the empty slices at the ends of a volume.

A segmenter finds as many classes as it is asked for, so it splits the noise of such a page. All
the pages of its channel together show which classes the stack really has.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from grainlab.images.descriptions import channel_of
from grainlab.images.files import read_pages
from grainlab.images.pages import Page
from grainlab.segmentation.grain import deviation, sample
from grainlab.segmentation.histogram import otsu_centres
from grainlab.segmentation.result import Segmentation
from grainlab.segmentation.scene import likeliest

_BLOCK = 4  # Pixels this far apart share no noise, and a block's median has little of it.
_MOST_BLOCKS = 2**22
_FAINTEST = 0.2  # Of the least step between the stack's classes.
_NOISE_SPLIT = 2  # Deviations. The two halves of a normal law have means 1.6 apart.


def pages_with_channels(path: Path) -> Iterator[tuple[Page, int]]:
    """Each page of a file, and the channel that it belongs to."""
    for index, page in enumerate(read_pages(path)):
        if not index:
            description = (page.metadata.tiff.get("description") or b"").decode()
        yield page, channel_of(description, index)


def stack_centres(
    pages: Iterable[tuple[np.ndarray, int]], n_pages: int, n_classes: int
) -> dict[int, np.ndarray]:
    """By channel, Otsu's centres of the medians of blocks from all of its grey `pages`."""
    medians = defaultdict(list)
    for grey, channel in pages:
        rows, columns = (side // _BLOCK for side in grey.shape)
        blocks = grey[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
        apart = 1 + int(np.sqrt(rows * columns * n_pages / _MOST_BLOCKS))
        chosen = blocks[::apart, :, ::apart].swapaxes(1, 2).reshape(-1, _BLOCK**2)
        medians[channel].append(_finite(np.median(chosen, axis=1)))
    pooled = {channel: np.concatenate(parts) for channel, parts in medians.items()}
    return {
        channel: _split(values, n_classes)
        for channel, values in pooled.items()
        if len(medians[channel]) > 1 and len(np.unique(values)) >= n_classes
    }


def lacks_a_class(found: Segmentation, grey: np.ndarray, reference: np.ndarray) -> bool:
    """Whether a page left a class empty, or cut one of the `reference` in half by its noise."""
    centres = found.centres[found.areas > 0]
    together = np.diff(_nearest(centres, reference)) == 0
    if not together.any():
        return 0 < len(centres) < len(reference)
    noise = deviation(_finite(sample(grey[:, _BLOCK:]) - sample(grey[:, :-_BLOCK]))) / np.sqrt(2)
    limit = min(_NOISE_SPLIT * noise, _FAINTEST * np.diff(reference).min())
    return bool(np.any(together & (np.diff(centres) < limit)))


def joined(found: Segmentation, reference: np.ndarray) -> Segmentation:
    """Renumber each class as the nearest of the `reference`. One that is absent has no centre."""
    joins = np.equal.outer(np.arange(len(reference)), _nearest(found.centres, reference))
    with np.errstate(invalid="ignore"):
        centres = joins @ (found.areas * found.centres) / (joins @ found.areas)
    memberships = np.tensordot(joins.astype(np.float32), found.memberships, 1)
    labels = np.where(found.labels < 0, found.labels, likeliest(memberships))
    return replace(found, labels=labels, centres=centres, memberships=memberships)


def _split(values: np.ndarray, n_classes: int) -> np.ndarray:
    low, span = values.min(), np.ptp(values)
    return low + span * otsu_centres((values - low) / span, n_classes, power=0.5)


def _nearest(centres: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return np.abs(np.subtract.outer(centres, reference)).argmin(axis=1)


def _finite(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]
