"""The scale and place of a page, for the labels and masks that are made from it."""

from grainlab.images.descriptions import ome_micrometres, read_axes
from grainlab.images.pages import Metadata

_RESOLUTION = ("resolution", "resolutionunit")
_IMAGEJ_SCALE = {"ImageJ", "unit", "yunit", "zunit", "spacing", "finterval", "tunit"}
_IMAGEJ_AXES = {"images", "channels", "slices", "frames", "hyperstack"}
_GEOGRAPHY = {33550, 33922, 34264, 34735, 34736, 34737}


def geometry(source: Metadata, *, same_pages: bool = True) -> Metadata:
    """What a picture made from a page shares with it: pixel size, place on the map and axes."""
    storage = {key: source.tiff[key] for key in _RESOLUTION if key in source.tiff}
    text = (source.tiff.get("description") or b"").decode()
    if sizes := ome_micrometres(text):
        storage = {"resolution": [10_000 / size for size in sizes], "resolutionunit": "centimeter"}
    if text.startswith("ImageJ"):
        keys = _IMAGEJ_SCALE | (_IMAGEJ_AXES if same_pages else set())
        lines = (line for line in text.splitlines() if line.partition("=")[0] in keys)
        storage["description"] = "\n".join([*lines, ""]).encode()
    if source.tiff_orientation > 4 and "resolution" in storage:
        storage["resolution"] = storage["resolution"][::-1]
    storage["extratags"] = [tag for tag in source.tiff.get("extratags", ()) if tag[0] in _GEOGRAPHY]
    axes = read_axes(text) if same_pages else ()
    return Metadata(dpi=source.dpi, tiff=storage, axes=axes, tiff_byteorder=source.tiff_byteorder)
