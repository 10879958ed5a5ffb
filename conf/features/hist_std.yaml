# Standard deviation of the window's histogram.
hist_std:
  _target_: grainlab.denoising.features.hist_std
  _partial_: true
  size: ${window}
  bins: 256
