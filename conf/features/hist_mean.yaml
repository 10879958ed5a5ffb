# Mean of the window's histogram.
hist_mean:
  _target_: grainlab.denoising.features.hist_mean
  _partial_: true
  size: ${window}
  bins: 256
