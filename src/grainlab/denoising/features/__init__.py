"""Features: each turns an image into a table with one row per pixel, in row-major order."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
