"""Segmentation of a shaded or textured image: denoise it gently, then cluster its grey values."""

import numpy as np
from scipy import fft

from grainlab.segmentation.clustering import Clusters, memberships_at, plain_clusters
from grainlab.segmentation.grain import Grain
from grainlab.segmentation.scene import Scene
from grainlab.segmentation.variation import flatten

_BLOCK = 8
_DCT = fft.dct(np.eye(_BLOCK, dtype=np.float32), norm="ortho", axis=0)
_LEVELS = 2040


def shaded_classes(scene: Scene, grain: Grain) -> Clusters:
    """FCM of the denoised image. A scribbled class stays at the mean of its scribbles."""
    smooth = grain.filled
    # Interpolation copies each trusted pixel's noise into the impulses around it.
    sigma = grain.sigma / np.sqrt(1 - min(grain.density, 0.9))
    if sigma > 0.004:
        smooth = _wiener(smooth, flatten(smooth, (0.6 + sigma) * sigma, 40), 0.9 * sigma)
        # Few distinct values let FCM work on a short histogram.
        smooth = (np.rint(smooth * _LEVELS) / _LEVELS).astype(np.float32)
    # Interpolated pixels lack the picture's extremes, so they have no say in the centres.
    voters = grain.trusted if grain.trusted.any() else scene.known
    found = plain_clusters(Scene(smooth, voters, None, scene.n_classes))
    if scene.marks is None:
        return found
    centres = scene.marked_centres(smooth, found.centres)
    memberships = memberships_at(Scene(smooth, voters, None, scene.n_classes), centres)
    marked = scene.marks >= 0
    memberships[:, marked] = np.equal.outer(range(scene.n_classes), scene.marks[marked])
    return found._replace(memberships=memberships, centres=centres)


def _wiener(image: np.ndarray, pilot: np.ndarray, sigma: float) -> np.ndarray:
    """Shrink each block's cosines by the signal that `pilot` shows in them, on eight grids."""
    height, width = image.shape
    rows, columns = ((n // _BLOCK + 2) * _BLOCK for n in image.shape)
    padded = [np.pad(plane, (_BLOCK, 3 * _BLOCK), "symmetric") for plane in (image, pilot)]
    total = np.zeros_like(padded[0])
    for top in range(_BLOCK):
        left = 3 * top % _BLOCK
        grid = np.s_[top : top + rows, left : left + columns]
        noisy, signal = (_blockwise(_DCT, plane[grid]) for plane in padded)
        gain = 1 - np.float32(sigma**2) / (np.square(signal) + np.float32(sigma**2))
        gain[::_BLOCK, ::_BLOCK] = 1
        total[grid] += _blockwise(_DCT.T, noisy * gain)
    return total[_BLOCK : _BLOCK + height, _BLOCK : _BLOCK + width] / _BLOCK


def _blockwise(matrix: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """Transform the rows and columns of every block."""
    down = matrix @ plane.reshape(-1, _BLOCK, plane.shape[1])
    return (down.reshape(-1, _BLOCK) @ matrix.T).reshape(plane.shape)
