# The window's mean without its lowest and highest thirds.
_target_: grainlab.denoising.filters.alpha_trimmed
_partial_: true
size: 3
trim: null  # Values dropped from each end; null is (size^2 - 1) // 3.
