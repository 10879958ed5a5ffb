"""The text in which OME and tifffile describe a TIFF file's pixel size and axes."""

import itertools
import json
import math
import re

Axes = tuple[tuple[str, int], ...]
"""The letter and length of each axis, slowest first."""

_OWN_UUID = re.compile(r'<(?:\w+:)?OME\b[^>]*\sUUID="([^"]*)"')
_FILE_LINK = re.compile(r"<(?:\w+:)?UUID\b[^>]*>([^<]*)</(?:\w+:)?UUID>")


def without_own_name(description: str) -> str:
    """An OME description without the links from its planes to its own file.

    Bio-Formats follows such a link by file name, so it would show the input's pixels for a result
    saved beside it. A plane with no link is in the same file. A set of files keeps its links.
    """
    linked = {*_FILE_LINK.findall(description), *_OWN_UUID.findall(description)}
    return _FILE_LINK.sub("", description) if len(linked) == 1 else description


def _ome_pixels(description: str) -> dict[str, str]:
    """The attributes of the first image's pixels."""
    element = re.search(r"<(?:\w+:)?Pixels\b[^>]*>", description)
    return dict(re.findall(r'(\w+)="([^"]*)"', element[0])) if element else {}


def ome_micrometres(description: str) -> list[float]:
    """The width and height of a pixel, if an OME description gives them in its default unit."""
    pixels = _ome_pixels(description)
    sizes = [float(pixels.get(f"PhysicalSize{axis}") or 0) for axis in "XY"]
    usual_unit = pixels.get("PhysicalSizeXUnit", "µm") in ("µm", "&#181;m")
    return sizes if usual_unit and min(sizes) > 1e-5 else []


def read_axes(description: str) -> Axes:
    """The axes that OME or tifffile gives a stack, if any.

    Examples
    --------
    >>> read_axes('<Pixels DimensionOrder="XYCZT" SizeX="9" SizeY="7" SizeC="2" SizeT="5">')
    (('T', 5), ('C', 2), ('Y', 7), ('X', 9))
    """
    try:
        if pixels := _ome_pixels(description):
            order = pixels["DimensionOrder"][::-1]
            axes = [(axis, int(pixels.get(f"Size{axis}", 1))) for axis in order]
            return tuple((axis, length) for axis, length in axes if length > 1)
        shaped = json.loads(description)
        letters = shaped["axes"] if isinstance(shaped.get("axes"), str) else itertools.repeat("Q")
        return tuple(zip(letters, map(int, shaped["shape"]), strict=False))
    except (ValueError, KeyError, TypeError, AttributeError):
        # Anything may be written in a description.
        return ()


def channel_of(description: str, index: int) -> int:
    """The channel of the page at `index`, in a stack that ImageJ, OME or tifffile describes.

    Examples
    --------
    >>> [channel_of('{"shape": [2, 2, 9, 9], "axes": "CZYX"}', index) for index in range(4)]
    [0, 0, 1, 1]
    """
    if channels := re.match(r"ImageJ.*^channels=([1-9]\d*)", description, re.DOTALL | re.MULTILINE):
        return index % int(channels[1])
    for letter, length in reversed(read_axes(description)):
        if letter not in "XYS" and length > 0:
            index, place = divmod(index, length)
            if letter == "C":
                return place
    return 0


def describe_axes(axes: Axes, n_pages: int, page_shape: tuple[int, ...]) -> bytes | None:
    """The text from which tifffile arranges pages along the first `axes`, if they fill them."""
    for count in range(len(axes), 0, -1):
        letters, lengths = zip(*axes[:count], strict=True)
        if math.prod(lengths) == n_pages > 1 and not {"X", "Y", "S"} & set(letters):
            names = "".join(letters) + "YXS"[: len(page_shape)]
            return json.dumps({"shape": [*lengths, *page_shape], "axes": names}).encode()
    return None
