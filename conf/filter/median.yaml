# The window's median.
_target_: grainlab.denoising.filters.median
_partial_: true
size: 3
