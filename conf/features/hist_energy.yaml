# Energy of the window's histogram.
hist_energy:
  _target_: grainlab.denoising.features.hist_energy
  _partial_: true
  size: ${window}
  bins: 256
