"""Removing grain with the grain network."""

from pathlib import Path

import numpy as np

from grainlab.checks import InputError
from grainlab.denoising.network.runtime import open_network, run_in_tiles

_MARGIN = 64  # It judges the grain's strength from far around.


def remove_grain(image: np.ndarray, *, weights: str | Path, tile: int = 768) -> np.ndarray:
    """Remove white, photon or correlated grain of unknown strength.

    Parameters
    ----------
    image
        (rows, columns), or (rows, columns, 3) for RGB, on any scale.
    weights
        A file written by ``grainlab train grain``.
    tile
        The longest side that is run at once, without its margins.

    Returns
    -------
    numpy.ndarray
        float32, on the scale of `image` and not clipped.
    """
    if image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise InputError(f"image must be (rows, columns) or (rows, columns, 3), got {image.shape}")
    if not np.isfinite(image).all():
        raise InputError("image has NaN or infinite values; fill them first")
    session = open_network(Path(weights), "noisy")
    shape = (3, *image.shape[:2])
    planes = np.broadcast_to(np.moveaxis(np.atleast_3d(image), 2, 0), shape)
    result = np.empty(shape, np.float32)
    run_in_tiles(session, planes, result, tile=tile, margin=_MARGIN)
    return result.mean(axis=0) if image.ndim == 2 else np.moveaxis(result, 0, 2)
