"""`grainlab.denoise`."""

import os
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from grainlab.checks import InputError
from grainlab.denoising.restorers.arrays import Restorer, restore_page

Method = str | os.PathLike[str]
ChannelAxis = int | Literal["auto"] | None


def find_restorer(method: Method) -> Restorer:
    """The restorer for a name or a settings file. `auto` and `fast` need no laboratory."""
    if method == "auto":
        from grainlab.denoising.restorers.auto import AUTO

        return AUTO
    if method == "fast":
        from grainlab.denoising.restorers.fast import FAST

        return FAST
    from grainlab.restore.configured import configured_restorer

    return configured_restorer(os.fspath(method))


@overload
def denoise(
    image: ArrayLike,
    *,
    method: Method = ...,
    mask: ArrayLike | None = ...,
    fill_nan: bool = ...,
    channel_axis: ChannelAxis = ...,
    return_mask: Literal[False] = ...,
) -> np.ndarray: ...


@overload
def denoise(
    image: ArrayLike,
    *,
    method: Method = ...,
    mask: ArrayLike | None = ...,
    fill_nan: bool = ...,
    channel_axis: ChannelAxis = ...,
    return_mask: Literal[True],
) -> tuple[np.ndarray, np.ndarray]: ...


def denoise(
    image: ArrayLike,
    *,
    method: Method = "auto",
    mask: ArrayLike | None = None,
    fill_nan: bool = False,
    channel_axis: ChannelAxis = "auto",
    return_mask: bool = False,
) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
    """Repair impulse noise and sensor spots, leaving every other value as it is.

    Parameters
    ----------
    image : array
        ``(..., rows, columns)`` or ``(..., rows, columns, channels)``, of any real dtype and
        range. Leading axes count pages, which are restored one by one. The masked values of a
        masked array are kept, stay masked and are never read.
    method : str or path
        ``"auto"``, ``"fast"``, a classifier or filter from ``grainlab list``, a file of settings
        such as a search's ``best-pixel.yaml``, or a ``weights.onnx`` from ``grainlab train``.
    mask : array, optional
        Non-zero at the pixels to repair, in place of detection. It has the image's shape, with
        or without the channels and the pages.
    fill_nan : bool
        Also repair NaN and infinity. Otherwise they are kept, and never read.
    channel_axis : int, None or "auto"
        ``"auto"`` takes the last of three or more axes for channels if it has at most four.
        The last of two or four channels is alpha, which is never changed.
    return_mask : bool
        Also return a boolean array of the image's shape, true at the values that changed.

    Returns
    -------
    restored : ndarray
        A new array of the image's shape and dtype.
    mask : ndarray
        Only with `return_mask`.

    Examples
    --------
    >>> image = np.full((8, 8), 1000, np.uint16)
    >>> image[0, 0] = 60000
    >>> restored, mask = denoise(image, method="fast", return_mask=True)
    >>> print(restored[0, 0], mask.sum())
    1000 1
    """
    array = np.asarray(image)
    if array.ndim < 2 or array.size == 0 or array.dtype.kind not in "buif":
        got = f"shape {array.shape} and dtype {array.dtype}"
        raise InputError(f"image must be real numbers in rows and columns, got {got}")
    axis = _channel_axis(array.shape, channel_axis)
    restored, changed = np.array(array), np.zeros(array.shape, bool)
    pages, changes = _channels_last(restored, axis), _channels_last(changed, axis)
    bad = None if mask is None else _bad_values(np.asarray(mask) != 0, array.shape, axis)
    hidden = np.array(np.ma.getmask(image))
    blank = _channels_last(hidden, axis) if hidden.ndim else None
    restorer = find_restorer(method)
    colours = slice(-1 if pages.shape[-1] in (2, 4) else None)
    for page in np.ndindex(pages.shape[:-3]):
        at = (*page, ..., colours)
        pages[at], changes[at] = restore_page(
            pages[at],
            restorer,
            bad=None if bad is None else bad[at],
            blank=None if blank is None else blank[at],
            fill_nan=fill_nan,
        )
    if np.ma.isMaskedArray(image):
        restored = np.ma.masked_array(restored, hidden)
    return (restored, changed) if return_mask else restored


def _channel_axis(shape: tuple[int, ...], asked: ChannelAxis) -> int | None:
    if asked == "auto":
        return -1 if len(shape) > 2 and shape[-1] <= 4 else None
    if asked is not None and (len(shape) < 3 or asked not in range(-len(shape), len(shape))):
        advice = 'None, "auto" or an axis besides rows and columns'
        raise InputError(f"channel_axis must be {advice}, got {asked!r} for shape {shape}")
    return asked


def _channels_last(array: np.ndarray, axis: int | None) -> np.ndarray:
    return array[..., None] if axis is None else np.moveaxis(array, axis, -1)


def _bad_values(mask: np.ndarray, shape: tuple[int, ...], axis: int | None) -> np.ndarray:
    """A user's mask as (pages..., rows, columns, channels)."""
    full = _channels_last(np.broadcast_to(False, shape), axis).shape
    if mask.shape == shape:
        return _channels_last(mask, axis)
    if mask.shape in (full[:-1], full[-3:-1]):
        return np.broadcast_to(mask[..., None], full)
    raise InputError(f"mask must have shape {full[-3:-1]} or the image's, got {mask.shape}")
