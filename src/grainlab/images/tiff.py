"""TIFF files, a page at a time, through tifffile."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from grainlab.images.descriptions import describe_axes, without_own_name
from grainlab.images.pages import Header, Metadata, Page, Space, turn_back, turn_upright

_CLASSIC_BYTES = 3 * 2**30  # Classic TIFF ends at 4 GiB, and LZW can enlarge noisy data.
_LOSSLESS = {"NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "ZSTD", "LZMA"}
_PER_INCH = {tifffile.RESUNIT.INCH: 1.0, tifffile.RESUNIT.CENTIMETER: 2.54}
_ORIENTATION, _COLOUR_MAP, _NO_DATA = 274, 320, 42113
# Tags that describe the old encoding or point into the old file, and those passed by name.
_NOT_COPIED = {270, 282, 283, 288, 289, 292, 293, 296, 305, 320, 347, 34675, 34412, 33629, 33630}
_NOT_COPIED |= {*range(512, 522), *range(529, 533), 33628, 33631, *tifffile.TIFF.TAG_FILTERED}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, list[int]]]:
    """Open a file and list its pages, thumbnails left out."""

    def refuse_lost_pages(record: logging.LogRecord) -> bool:
        # tifffile only logs a broken chain of pages, and would return part of a stack.
        if record.levelno >= logging.ERROR and "TiffPages" in record.getMessage():
            raise ValueError("the file is truncated")
        return False

    tifffile.logger().addFilter(refuse_lost_pages)
    try:
        with tifffile.TiffFile(path) as file:
            if not len(file.pages):
                raise ValueError("the file is truncated")
            full = [i for i in range(len(file.pages)) if not file.pages.get(i).aspage().is_reduced]
            yield file, full or list(range(len(file.pages)))
    finally:
        tifffile.logger().removeFilter(refuse_lost_pages)


def _planes_per_page(file: tifffile.TiffFile) -> int:
    """ImageJ and MetaMorph can store a whole stack behind the header of its first page."""
    if len(file.pages) == 1 and file.series[0].is_truncated:
        return file.series[0].size // file.pages.first.size
    return 1


def _is_indexed(page: Any) -> bool:
    """Whether the values only number colours. Under a lookup table they are measurements."""
    if page.photometric != PHOTOMETRIC.PALETTE or page.bitspersample == 16:
        return False
    table = page.colormap.astype(int)
    steps = np.diff(table)
    # A lookup table is a smooth ramp. So is a short palette's padding, but that is flat.
    ramp = 0 < np.median(np.abs(steps).max(axis=0)) < table.max() / 32
    rising_grey = (table == table[0]).all() and (steps > 0).all()
    return not (page.bitspersample == 8 and ((ramp and page.parent.is_imagej) or rising_grey))


def _space(page: Any) -> Space:
    is_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    if page.photometric == PHOTOMETRIC.RGB or _is_indexed(page):
        return "rgb"
    if page.photometric == PHOTOMETRIC.YCBCR and is_jpeg:
        return "rgb"
    if page.photometric in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB) and page.samplesperpixel >= 3:
        return "luma"
    if page.photometric == PHOTOMETRIC.SEPARATED and page.samplesperpixel >= 4:
        return "cmyk"
    return "grey" if page.samplesperpixel == 1 + _has_alpha(page) else "bands"


def _has_alpha(page: Any) -> bool:
    return any(sample != EXTRASAMPLE.UNSPECIFIED for sample in page.extrasamples)


def read_header(path: Path) -> Header:
    """Describe a TIFF file without decoding it."""
    with _opened(path) as (file, indices):
        pages = (file.pages.get(index) for index in indices)
        page = max(pages, key=lambda page: page.imagelength * page.imagewidth)
        dtype = np.dtype(np.uint8 if _is_indexed(page) else page.dtype)
        if dtype.kind not in "buif" or page.imagedepth > 1:
            raise ValueError("complex samples and volumetric tiles are not supported")
        shape, space = (page.imagelength, page.imagewidth), _space(page)
        alpha = space != "bands" and bool(page.extrasamples)
        return Header(shape, dtype, space, alpha, len(indices) * _planes_per_page(file))


def as_stored(page: Page) -> Page:
    """Undo storage in which white is 0, or hue wraps round at grey. It is its own inverse."""
    photometric = page.metadata.tiff.get("photometric")
    if photometric == PHOTOMETRIC.CIELAB and page.space == "luma" and page.pixels.dtype.kind == "u":
        sign = 1 << (8 * page.pixels.itemsize - 1)
        return page.with_colours(page.colours ^ np.array([0, sign, sign], page.pixels.dtype))
    if photometric != PHOTOMETRIC.MINISWHITE:
        return page
    return page.with_colours(-page.colours if page.pixels.dtype.kind == "f" else ~page.colours)


def _no_data(page: Any) -> float | None:
    try:
        return float(page.tags.valueof(_NO_DATA, ""))
    except ValueError:
        return None


def _metadata(page: Any) -> Metadata:
    lossless = COMPRESSION(page.compression).name in _LOSSLESS
    storage: dict[str, Any] = {
        "compression": page.compression if lossless else COMPRESSION.ADOBE_DEFLATE,
        "predictor": page.predictor if lossless else None,
        "description": without_own_name(page.description).encode() or None,
        "software": page.software.encode() or False,
        "extratags": [tag.astuple() for tag in page.tags if tag.code not in _NOT_COPIED],
    }
    if _space(page) != "rgb":
        storage["photometric"] = page.photometric
    if _is_indexed(page):
        storage |= {"description": None, "predictor": None, "extratags": []}
    elif page.photometric == PHOTOMETRIC.PALETTE:
        storage["colormap"] = page.colormap
    elif _COLOUR_MAP in page.tags:
        # ImageJ keeps the lookup table of 16-bit and float images here too.
        storage["extratags"].append(page.tags[_COLOUR_MAP].astuple())
    if page.samplesperpixel > 1:
        storage |= {"planarconfig": page.planarconfig, "extrasamples": page.extrasamples or None}
    dpi = None
    fractions = [page.tags.valueof(name, (0, 0)) for name in ("XResolution", "YResolution")]
    if np.all(fractions):
        storage |= {"resolution": fractions, "resolutionunit": page.resolutionunit}
        if per_inch := _PER_INCH.get(page.resolutionunit):
            dpi = (page.resolution[0] * per_inch, page.resolution[1] * per_inch)
    return Metadata(
        icc_profile=page.iccprofile,
        dpi=dpi,
        tiff=storage,
        no_data=_no_data(page),
        tiff_orientation=int(page.tags.valueof(_ORIENTATION, 1)) * bool(storage["extratags"]),
        tiff_byteorder=page.parent.byteorder,
    )


def _as_shown(pixels: np.ndarray, page: Any) -> Page:
    if page.samplesperpixel > 1 and page.planarconfig == PLANARCONFIG.SEPARATE:
        pixels = np.moveaxis(pixels, 0, -1)
    if _is_indexed(page):
        table = page.colormap.T
        pixels = (table >> 8 if table.max() > 255 else table).astype(np.uint8)[pixels.astype("u2")]
    elif page.bitspersample in (2, 4):
        pixels = pixels * np.uint8(255 // (2**page.bitspersample - 1))
    pixels = turn_upright(pixels, int(page.tags.valueof(_ORIENTATION, 1)))
    return as_stored(Page(pixels, _space(page), _metadata(page)))


def read_pages(path: Path) -> Iterator[Page]:
    """Decode one page at a time."""
    with _opened(path) as (file, indices):
        planes = _planes_per_page(file)
        for index in indices:
            page = file.pages.get(index)
            ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
            if max(ends) + (planes - 1) * page.nbytes > file.filehandle.size:
                raise ValueError("the file is truncated")
            yield _as_shown(page.asarray(), page)
            for plane in range(1, planes):
                file.filehandle.seek(page.dataoffsets[0] + plane * page.nbytes)
                dtype = np.dtype(page.dtype).newbyteorder(file.byteorder)
                pixels = file.filehandle.read_array(dtype, math.prod(page.shape))
                yield _as_shown(pixels.reshape(page.shape), page)


def _arguments(page: Page) -> dict[str, Any]:
    """The arguments of `TiffWriter.write` that store a page as its source was stored."""
    photometric = {"rgb": "rgb", "cmyk": "separated"}.get(page.space, "minisblack")
    arguments: dict[str, Any] = {"photometric": photometric, "compression": "zlib"}
    if page.pixels.ndim == 3:
        alpha = ["unassalpha"] * (page.pixels.shape[2] - page.colours.shape[2])
        arguments |= {"planarconfig": "contig", "extrasamples": alpha or None}
    if page.metadata.dpi:
        arguments |= {"resolution": page.metadata.dpi, "resolutionunit": "inch"}
    arguments |= page.metadata.tiff
    pixels = turn_back(as_stored(page).pixels, page.metadata.tiff_orientation)
    if arguments.get("planarconfig") == PLANARCONFIG.SEPARATE:
        pixels = np.moveaxis(pixels, -1, 0)
    return arguments | {"data": pixels, "iccprofile": page.metadata.icc_profile, "metadata": None}


@contextmanager
def page_writer(path: Path, n_pages: int) -> Iterator[Callable[[Page], None]]:
    """Yield a function that appends a page to a new file."""
    writer: tifffile.TiffWriter | None = None
    unbroken = False

    def write(page: Page) -> None:
        nonlocal writer, unbroken
        arguments = _arguments(page)
        if writer is None:
            big = page.pixels.nbytes * n_pages > _CLASSIC_BYTES
            order = page.metadata.tiff_byteorder
            writer = stack.enter_context(tifffile.TiffWriter(path, bigtiff=big, byteorder=order))
            if shaped := describe_axes(page.metadata.axes, n_pages, page.pixels.shape):
                arguments["description"] = shaped
            # A stack that its first page describes is read as one unbroken block of pixels.
            text = arguments.get("description") or b""
            described = text.startswith(b"ImageJ") or b'"truncated": true' in text
            unbroken = described and arguments["compression"] == COMPRESSION.NONE
        writer.write(**arguments, contiguous=unbroken)

    with ExitStack() as stack:
        yield write
