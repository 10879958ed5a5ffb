"""Restoring one file, page by page, with its mask and its before-and-after picture."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grainlab.checks import InputError, unknown
from grainlab.denoising.restorers.arrays import Restorer, restore_page
from grainlab.images import tiff
from grainlab.images.batch import Job, Output
from grainlab.images.files import page_writer, read_header, read_pages, write_page
from grainlab.images.formats import FORMATS, format_of
from grainlab.images.geometry import geometry
from grainlab.images.grey import to_grey
from grainlab.images.pages import Header, Page
from grainlab.images.ranges import no_data

_BYTES = np.dtype(np.uint8)
_PREVIEW_SIDE = 1600
_GUTTER = 8


@dataclass
class Tally:
    """A file's pixels: all of them, those repaired, and those left NaN or infinite."""

    pixels: int = 0
    repaired: int = 0
    missing: int = 0


def plan_outputs(
    out: Path, suffix: str | None, mask: Path | None, preview: Path | None
) -> dict[str, Output]:
    """What to write for each input, for `plan_jobs`."""
    if suffix is not None:
        suffix = "." + suffix.lower().lstrip(".")
        if suffix not in FORMATS:
            raise unknown("format", suffix[1:], (name[1:] for name in FORMATS))
        if FORMATS.get(out.suffix.lower(), FORMATS[suffix]) != FORMATS[suffix]:
            raise InputError(f"{out}: the name disagrees with --format {suffix[1:]}")
    outputs = {"result": Output(out, suffix=suffix)}
    if mask:
        _refuse_lossy(mask)
        outputs["mask"] = Output(mask, lambda h: Header(h.shape, _BYTES, n_pages=h.n_pages))
    if preview:
        outputs["preview"] = Output(preview, lambda h: Header(h.shape, _BYTES, "rgb"), ".png")
    return outputs


def _refuse_lossy(mask: Path) -> None:
    if mask.suffix.lower() in FORMATS and format_of(mask).lossy:
        raise InputError(f"{mask}: JPEG blurs a mask; use PNG or TIFF")


def check_mask(mask: Path) -> None:
    """Refuse a mask file that cannot be used, before any work."""
    _refuse_lossy(mask)
    if all(_marked(page).all() for page in read_pages(mask)):
        raise InputError(f"{mask}: marks every pixel; good pixels must be 0 or transparent")


def _marked(page: Page) -> np.ndarray:
    """The pixels that are stored as non-zero, or that are painted on a transparent layer."""
    marked = np.atleast_3d(tiff.as_stored(page).colours.any(axis=2))
    if page.pixels.size == page.colours.size or (painted := page.pixels[..., -1:] != 0).all():
        return marked
    return marked & painted if (marked & painted).any() else painted


def _bad_pixels(mask: Path | None, n_pages: int) -> Iterator[np.ndarray | None]:
    """Each page's known bad pixels."""
    if mask is None:
        return itertools.repeat(None)
    pages = map(_marked, read_pages(mask))
    if (own := read_header(mask).n_pages) not in (1, n_pages):
        raise InputError(f"the mask {mask} has {own} pages; it needs one, or one for each page")
    return pages if own > 1 else itertools.repeat(next(pages))


def denoise_file(
    job: Job,
    restorer: Restorer,
    *,
    mask: Path | None = None,
    fill_nan: bool = False,
    progress: Callable[[float], object] = lambda pages: None,
) -> Tally:
    """Restore a file and write the job's targets. `progress` receives shares of a page."""
    tally, n_pages = Tally(), job.header.n_pages
    with ExitStack() as stack:
        write = {
            key: stack.enter_context(page_writer(job.targets[key], n_pages))
            for key in ("result", "mask")
            if key in job.targets
        }
        for page, bad in zip(read_pages(job.source), _bad_pixels(mask, n_pages), strict=False):
            if bad is not None and bad.shape[:2] != page.pixels.shape[:2]:
                sizes = ["{1}×{0}".format(*array.shape) for array in (page.pixels, bad)]
                raise InputError(f"is {sizes[0]}, but the mask {mask} is {sizes[1]}")
            colours, changed = restore_page(
                page.colours,
                restorer,
                bad=bad,
                blank=page.blank,
                fill_nan=fill_nan,
                progress=progress,
            )
            result, changed = page.with_colours(colours), changed.max(axis=2)
            write["result"](result)
            if "mask" in write:
                metadata = geometry(page.metadata)
                write["mask"](Page(changed * np.uint8(255), metadata=metadata))
            if not tally.pixels and "preview" in job.targets:
                preview = before_and_after(page, result)
            tally.pixels += changed.size
            tally.repaired += int(np.count_nonzero(changed))
            if colours.dtype.kind == "f":
                tally.missing += int(np.count_nonzero(~np.isfinite(colours).all(axis=2)))
        if "preview" in job.targets:
            write_page(job.targets["preview"], preview)
    return tally


def before_and_after(before: Page, after: Page) -> Page:
    """Two pages side by side in 8 bits, with the contrast that suits the second."""
    # Large frames lose whole rows and columns, because averaging would hide the noise.
    step = -(-max(before.pixels.shape[:2]) // _PREVIEW_SIDE)
    pages = [dataclasses.replace(p, pixels=p.pixels[::step, ::step]) for p in (before, after)]
    left, right = (
        (page.colours if page.space == "rgb" else np.dstack([to_grey(page)] * 3)).astype(float)
        for page in pages
    )
    black, white = 0, 255
    if before.pixels.dtype != _BYTES:
        shown = np.isfinite(right) & ~no_data(right) & (right != after.metadata.no_data)
        black, white = np.quantile(right[shown] if shown.any() else 0, (0.001, 0.999))
    both = np.hstack([left, np.full((len(left), _GUTTER, 3), np.inf), right]) - black
    levels = np.nan_to_num(both / ((white - black) or 1)).clip(0, 1) * 255
    return Page(np.rint(levels).astype(np.uint8), "rgb")
