# Principal components of a wavelet band of the pixel's block.
wavelet_pca:
  _target_: grainlab.denoising.features.WaveletPCA
  size: 9
  family: sym12
  level: 1
  band: horizontal
  components: 2
