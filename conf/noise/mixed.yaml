# Gaussian noise, then salt and pepper.
_target_: grainlab.noise.mixed
_partial_: true
sigma: 20  # grey levels of 255
density: 0.2
salt: 0.5
