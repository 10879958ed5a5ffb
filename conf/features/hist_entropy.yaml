# Entropy of the window's histogram.
hist_entropy:
  _target_: grainlab.denoising.features.hist_entropy
  _partial_: true
  size: ${window}
  bins: 256
