# Mean magnitude and standard deviation of a wavelet band of the pixel's block.
wavelet:
  _target_: grainlab.denoising.features.wavelet
  _partial_: true
  size: 9
  family: sym12
  level: 1
  band: horizontal
