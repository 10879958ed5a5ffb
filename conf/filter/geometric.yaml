# The window's geometric mean.
_target_: grainlab.denoising.filters.geometric
_partial_: true
size: 3
