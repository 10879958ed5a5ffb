# The window's mean.
mean:
  _target_: grainlab.denoising.features.mean
  _partial_: true
  size: ${window}
