# The window's median.
median:
  _target_: grainlab.denoising.features.median
  _partial_: true
  size: ${window}
