"""The file formats, by suffix, and what each can hold."""

from dataclasses import dataclass
from pathlib import Path

from grainlab.checks import InputError
from grainlab.images.pages import Header


@dataclass(frozen=True)
class Format:
    """A file format. `layouts` are the dtypes and channels it holds; TIFF holds anything."""

    name: str
    layouts: tuple[str, ...] = ()
    lossy: bool = False
    max_side: int = 2**31 - 1

    def holds(self, header: Header) -> bool:
        """Whether data fits with none of its depth, channels or pages lost."""
        fits = str(header) in self.layouts and max(header.shape) <= self.max_side
        return self.name == "TIFF" or fits


_PLAIN = ("bool grey", "uint8 grey", "uint8 rgb")
_DEEP = ("uint16 grey", "uint16 rgb")
_ALPHA = tuple(f"{layout} with alpha" for layout in _PLAIN[1:] + _DEEP)
_TIFF = Format("TIFF")
_JPEG = Format("JPEG", (*_PLAIN, "uint8 cmyk"), lossy=True, max_side=65_500)

FORMATS = {
    ".png": Format("PNG", _PLAIN + _DEEP + _ALPHA),
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".bmp": Format("BMP", _PLAIN),
    ".gif": Format("GIF", ("bool grey", "uint8 grey"), max_side=65_535),
    ".webp": Format("WEBP", ("uint8 rgb", "uint8 rgb with alpha"), max_side=16_383),
    ".pbm": Format("PPM", ("bool grey",)),
    ".pgm": Format("PPM", ("uint8 grey", "uint16 grey")),
    ".ppm": Format("PPM", ("uint8 rgb",)),
}


def format_of(path: Path) -> Format:
    """The format that a file's suffix names, in any letter case."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in one of {' '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


def lossless_suffix(header: Header, preferred: str = ".png") -> str:
    """`preferred` if its format keeps every bit of the data; otherwise PNG's or TIFF's suffix."""
    return next(
        suffix
        for suffix in (preferred, ".png", ".tif")
        if (format_ := FORMATS.get(suffix.lower())) and format_.holds(header) and not format_.lossy
    )


def check_holds(path: Path, header: Header) -> None:
    """Refuse an output whose format cannot hold the data, naming one that can."""
    if not format_of(path).holds(header):
        advice = f"use {lossless_suffix(header)}"
        raise InputError(f"{path}: {format_of(path).name} cannot hold {header}; {advice}")
