# Shrinkage towards the local mean for a given or robustly estimated noise variance.
_target_: grainlab.denoising.filters.mmse
_partial_: true
size: 3
noise_variance: null  # On the 0-1 scale; null is the median local variance.
