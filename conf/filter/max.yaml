# The window's greatest value, for pepper.
_target_: grainlab.denoising.filters.maximum
_partial_: true
size: 3
