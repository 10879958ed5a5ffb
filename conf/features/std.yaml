# The window's standard deviation.
std:
  _target_: grainlab.denoising.features.std
  _partial_: true
  size: ${window}
