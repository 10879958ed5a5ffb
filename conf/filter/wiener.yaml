# Shrinkage towards the local mean; the noise variance is the mean local variance.
_target_: grainlab.denoising.filters.wiener
_partial_: true
size: 3
