# Edge-directed biharmonic interpolation from unflagged pixels.
_target_: grainlab.denoising.filters.interpolation.interpolate
_partial_: true
rounds: 2
