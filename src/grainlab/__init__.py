"""Experiments on noisy images: detect, restore, segment, sweep and compare."""

import lazy_loader

from grainlab import kernel_cache

kernel_cache.ensure_writable()

# The public names are listed in __init__.pyi and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
