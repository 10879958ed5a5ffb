"""A user's files as the grey images that experiments run on."""

from pathlib import Path

import numpy as np

from grainlab.checks import InputError
from grainlab.images.files import read_page
from grainlab.images.pages import Page
from grainlab.images.ranges import nominal_range

LUMA = (299, 587, 114)
"""The weights of red, green and blue in ITU-R BT.601, in thousandths."""


def to_grey(page: Page) -> np.ndarray:
    """A page's brightness as a 2-D array on its own scale and in its own dtype, without alpha.

    Examples
    --------
    >>> to_grey(Page(np.array([[[0, 255, 0], [7, 7, 7]]], np.uint8), "rgb"))
    array([[150,   7]], dtype=uint8)
    """
    colours, weights = page.colours, np.divide(LUMA, 1000)
    if page.space == "luma" or (page.space != "cmyk" and (colours == colours[..., :1]).all()):
        return colours[..., 0]
    if page.space == "cmyk":
        white = nominal_range(colours)[1]
        grey = (white - colours[..., :3] @ weights) * (1 - colours[..., 3] / white)
    else:
        grey = colours @ weights if page.space == "rgb" else colours.mean(axis=2)
    return (grey if colours.dtype.kind == "f" else np.rint(grey)).astype(colours.dtype)


def read_grey(path: Path) -> np.ndarray:
    """Read a one-page image file as a 2-D float64 image in [0, 1].

    Colour becomes grey. 8-bit values are divided by 255; other data is scaled by its
    `nominal_range`.

    Raises
    ------
    InputError
        If the file cannot be read, is a stack, or holds NaN or infinity.
    """
    grey = to_grey(read_page(path))
    if missing := grey.size - np.count_nonzero(np.isfinite(grey)):
        advice = "repair them first with `grainlab denoise --fill-nan`"
        raise InputError(f"{path}: {missing} pixels are NaN or infinite; {advice}")
    black, white = nominal_range(grey)
    return (np.array(grey, np.float64, order="C") - black) / (white - black)
