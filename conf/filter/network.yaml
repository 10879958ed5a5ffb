# The packaged convolutional network's estimate, from the unflagged pixels.
_target_: grainlab.denoising.network.fill
_partial_: true
size: 3  # has no effect
weights: null  # or a weights.onnx written by `grainlab train`
