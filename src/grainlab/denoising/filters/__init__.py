"""Filters: ``f(image, mask, *, size, ...)`` returns a copy with the masked pixels replaced."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
