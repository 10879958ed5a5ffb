"""Features of one detail band of the wavelet transform of the block around each pixel (section 6).

The transform is linear and separable: the band of a block B is ``down @ B @ across.T``. So each
coefficient, taken over all pixels, is one separable correlation of the image.
"""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal, Self

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from grainlab.checks import Count, InputError, Rule, Window, check_arguments, checked
from grainlab.windows.borders import mirrored
from grainlab.windows.statistics import correlate

Family = Annotated[
    str,
    Rule(
        "a discrete wavelet of PyWavelets, such as sym12 or db2",
        lambda name: name in pywt.wavelist(kind="discrete"),
    ),
]
Level = Literal[1, 2, 3]
Band = Literal["horizontal", "vertical", "diagonal"]

_BLOCKS_AT_ONCE = 4096


@checked
def wavelet(
    image: np.ndarray,
    *,
    size: Window = 9,
    family: Family = "sym12",
    level: Level = 1,
    band: Band = "horizontal",
) -> np.ndarray:
    """The mean absolute value and the standard deviation of the band's coefficients.

    Parameters
    ----------
    image : ndarray of shape (height, width)
    size : int
        Side of the block around each pixel. The transform extends the block symmetrically.
    family : str
        The mother wavelet. With the defaults, a band has the paper's 16×16 coefficients.
    level : {1, 2, 3}
    band : {"horizontal", "vertical", "diagonal"}

    Returns
    -------
    ndarray of shape (pixels, 2)
    """
    down, across = _band_matrices(size, family, level, band)
    magnitude, power = np.zeros(image.shape), np.zeros(image.shape)
    columns = _distinct_rows(across)
    for down_row, down_share in _distinct_rows(down):
        for across_row, across_share in columns:
            share = down_share * across_share
            term = correlate(image, share * down_row, across_row)
            magnitude += np.abs(term, out=term)
            term *= term
            term *= 1 / share
            power += term
    mean = correlate(image, down.mean(axis=0), across.mean(axis=0))
    deviation = np.sqrt((power - np.square(mean)).clip(0, None))
    return np.stack([magnitude, deviation], axis=-1).reshape(-1, 2)


@dataclass(kw_only=True, eq=False)
class WaveletPCA:
    """The band's first principal components, unwhitened. The other options are `wavelet`'s.

    Attributes
    ----------
    kernels_ : ndarray of shape (components, size, size)
        Each component as weights on the block's pixels.
    offsets_ : ndarray of shape (components,)
        The components' means over the training image.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((8, 8))
    >>> WaveletPCA().fit(image)(image).shape
    (64, 2)
    """

    size: Window = 9
    family: Family = "sym12"
    level: Level = 1
    band: Band = "horizontal"
    components: Count = 2

    def fit(self, image: np.ndarray) -> Self:
        """Find the components of the bands of all the image's blocks."""
        check_arguments(type(self), asdict(self))
        matrices = _band_matrices(self.size, self.family, self.level, self.band)
        # Dropping the orthonormal factor of each matrix keeps every distance between bands.
        transform = np.kron(*(np.linalg.qr(matrix, mode="r") for matrix in matrices))
        if self.components > len(transform):
            raise InputError(
                f"components must be at most {len(transform)} for this band, got {self.components}"
            )
        mean, covariance = _block_moments(image, self.size)
        _, axes = np.linalg.eigh(transform @ covariance @ transform.T)
        kernels = axes.T[::-1][: self.components] @ transform
        # An eigenvector's sign is arbitrary; fix it so that every machine agrees.
        kernels *= np.where(kernels @ np.sqrt(np.arange(self.size**2) + 1) < 0, -1, 1)[:, None]
        self.kernels_ = kernels.reshape(-1, self.size, self.size)
        self.offsets_ = kernels @ mean
        return self

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """The scores of every pixel's block, as (pixels, components)."""
        scores = [ndimage.correlate(image, kernel, np.float64).ravel() for kernel in self.kernels_]
        return np.column_stack(scores) - self.offsets_


def _band_matrices(size: int, family: str, level: int, band: str) -> tuple[np.ndarray, np.ndarray]:
    smooth = np.eye(size)
    for _ in range(int(level)):
        smooth, detail = pywt.dwt(smooth, family, mode="symmetric", axis=0)
    return smooth if band == "vertical" else detail, smooth if band == "horizontal" else detail


def _distinct_rows(matrix: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Each row with its share of all rows: a wavelet longer than the block makes them repeat."""
    _, first, counts = np.unique(matrix.round(12), axis=0, return_index=True, return_counts=True)
    return list(zip(matrix[first], counts / len(matrix), strict=True))


def _block_moments(image: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of all blocks, gathered a few rows at a time."""
    blocks = sliding_window_view(mirrored(image, size), (size, size))
    total, products = np.zeros(size**2), np.zeros((size**2, size**2))
    rows = max(1, _BLOCKS_AT_ONCE // image.shape[1])
    for top in range(0, len(blocks), rows):
        strip = blocks[top : top + rows].transpose(2, 3, 0, 1).reshape(size**2, -1)
        total += strip.sum(axis=1)
        products += strip @ strip.T
    mean = total / image.size
    return mean, products / image.size - np.outer(mean, mean)
