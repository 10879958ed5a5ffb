# The window's harmonic mean.
_target_: grainlab.denoising.filters.harmonic
_partial_: true
size: 3
