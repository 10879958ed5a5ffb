# The window's Euclidean norm.
norm:
  _target_: grainlab.denoising.features.norm
  _partial_: true
  size: ${window}
