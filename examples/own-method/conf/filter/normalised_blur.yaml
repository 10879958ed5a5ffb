# A Gaussian mean of the unflagged pixels.
_target_: my_methods.normalised_blur
_partial_: true
sigma: 0.7
