# The window's least value, for salt.
_target_: grainlab.denoising.filters.minimum
_partial_: true
size: 3
