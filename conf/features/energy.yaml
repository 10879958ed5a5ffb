# The window's sum of squares.
energy:
  _target_: grainlab.denoising.features.energy
  _partial_: true
  size: ${window}
