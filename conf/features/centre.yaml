# The pixel's value, its distance from the median and from its four closest neighbours.
centre:
  _target_: grainlab.denoising.features.centre
  _partial_: true
  size: ${window}
