# The window's mean with Gaussian weights.
_target_: grainlab.denoising.filters.gaussian
_partial_: true
size: 3
sigma: 1.0
