# The window's arithmetic mean.
_target_: grainlab.denoising.filters.mean
_partial_: true
size: 3
