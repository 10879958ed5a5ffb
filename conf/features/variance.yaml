# The window's variance.
variance:
  _target_: grainlab.denoising.features.variance
  _partial_: true
  size: ${window}
