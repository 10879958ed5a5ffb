# Halfway between the window's least and greatest values.
_target_: grainlab.denoising.filters.midpoint
_partial_: true
size: 3
