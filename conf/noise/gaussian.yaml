# Additive Gaussian noise, clipped and rounded to 8 bits.
_target_: grainlab.noise.gaussian
_partial_: true
sigma: 57  # grey levels of 255
