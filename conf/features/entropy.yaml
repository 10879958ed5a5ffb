# Entropy of the pixels' shares of the window's sum.
entropy:
  _target_: grainlab.denoising.features.entropy
  _partial_: true
  size: ${window}
