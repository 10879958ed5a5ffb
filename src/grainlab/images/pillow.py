"""PNG, JPEG, BMP, GIF, WebP and Netpbm files, through Pillow."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageFile, PngImagePlugin, UnidentifiedImageError

from grainlab.images.pages import Header, Metadata, Page, Space, turn_upright

_DECODERS = ["PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM"]
_SPACES: dict[str, Space] = {"RGB": "rgb", "RGBA": "rgb", "CMYK": "cmyk"}
_DTYPES = {"1": np.bool_, "I": np.uint16, "I;16": np.uint16, "F": np.float32}
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
}
_PNG_HEADER_BYTES = 33


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    # Our own limit on frames is checked from the header, and is above Pillow's.
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        image = Image.open(path, formats=_DECODERS)
    except UnidentifiedImageError:
        raise ValueError(f"it is not a {path.suffix[1:].upper()} image") from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit
    with image:
        yield image


def _mode(image: Image.Image) -> str:
    """The mode that shows a picture without a palette or a transparent colour."""
    if image.mode == "P":
        return "RGBA" if image.has_transparency_data else "RGB"
    if "transparency" in image.info:
        return "RGBA" if image.mode.startswith("RGB") else "LA"
    return image.mode


def _header(image: ImageFile.ImageFile) -> Header:
    mode, stored = _mode(image), image.tile[0].args if image.tile else None
    dtype = _DTYPES.get(mode, np.uint8)
    if image.format == "PNG" and ";16" in str(stored):
        dtype, mode = np.uint16, "LA" if str(stored).startswith("LA") else mode
    if image.format == "PPM" and mode == "RGB" and isinstance(stored, tuple) and stored[-1] > 255:
        raise ValueError("16-bit colour PPM is not supported; convert it to PNG or TIFF")
    # A camera's JPEG may carry previews and depth maps as further frames.
    n_pages = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    shape = (image.height, image.width)
    return Header(shape, np.dtype(dtype), _SPACES.get(mode, "grey"), mode.endswith("A"), n_pages)


def read_header(path: Path) -> Header:
    """Describe a file without decoding it."""
    with _opened(path) as image:
        return _header(image)


def read_pages(path: Path) -> Iterator[Page]:
    """Decode one frame at a time."""
    with _opened(path) as image:
        header, mode = _header(image), _mode(image)
        if image.format == "PPM" and mode == "I" and image.tile[0].codec_name != "raw":
            # Pillow would stretch a 10- or 12-bit PGM to 16 bits.
            image.tile = [image.tile[0]._replace(args=("L", 65535))]
        for index in range(header.n_pages):
            image.seek(index)
            image.load()
            if image.format == "PNG" and header.dtype == np.uint16 and mode != "I;16":
                # Pillow reduces 16-bit samples to 8 bits in all but plain grey.
                pixels = imagecodecs.png_decode(path.read_bytes())
            else:
                pixels = np.asarray(image.convert(mode)).astype(header.dtype, copy=False)
            exif = image.getexif()
            orientation = exif.pop(ExifTags.Base.Orientation, 1)
            dpi = image.info.get("dpi", (0, 0))[:: -1 if orientation in (5, 6, 7, 8) else 1]
            metadata = Metadata(
                icc_profile=image.info.get("icc_profile"),
                dpi=(float(dpi[0]), float(dpi[1])) if all(value > 0 for value in dpi) else None,
                exif=exif.tobytes() if exif else None,
                gamma=image.info.get("gamma"),
                text=_text(image),
            )
            yield Page(turn_upright(pixels, orientation), header.space, metadata)


def _text(image: Image.Image) -> dict[str, str]:
    """A PNG's text chunks, but for those that could turn the upright pixels a second time."""
    chunks: dict[str, str] = getattr(image, "text", {})
    return {
        key: text
        for key, text in chunks.items()
        if "tiff:Orientation" not in text and key != "Raw profile type exif"
    }


def write_page(path: Path, page: Page, encoder: str) -> None:
    """Write a one-page file with one of Pillow's encoders, such as ``"PNG"``."""
    carried = {name: getattr(page.metadata, name) for name in ("icc_profile", "dpi", "exif")}
    options = {name: value for name, value in carried.items() if value} | _OPTIONS.get(encoder, {})
    options["pnginfo"] = chunks = PngImagePlugin.PngInfo()
    for key, text in page.metadata.text.items():
        chunks.add_text(key, text)
    if page.metadata.gamma:
        chunks.add(b"gAMA", struct.pack(">I", round(page.metadata.gamma * 100_000)))
    pixels = np.ascontiguousarray(page.pixels, page.pixels.dtype.newbyteorder("="))
    if pixels.dtype == np.uint16 and pixels.ndim == 3:
        path.write_bytes(_deep_png(pixels, options))
    else:
        mode = "CMYK" if page.space == "cmyk" else None
        Image.fromarray(pixels, mode).save(path, encoder, **options)


def _deep_png(pixels: np.ndarray, options: dict[str, Any]) -> bytes:
    """Pillow cannot encode 16-bit colour, nor imagecodecs metadata, so each does its part."""
    stub = io.BytesIO()
    Image.new("L", (1, 1)).save(stub, "PNG", **options)
    chunks = stub.getvalue()[_PNG_HEADER_BYTES : stub.getvalue().rindex(b"IDAT") - 4]
    encoded = bytes(imagecodecs.png_encode(pixels))
    return encoded[:_PNG_HEADER_BYTES] + chunks + encoded[_PNG_HEADER_BYTES:]
