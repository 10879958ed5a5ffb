# The packaged convolutional network. It is told nothing about the noise and needs no training.
_target_: grainlab.denoising.network.detect
_partial_: true
threshold: 0.5  # probability above which a pixel is flagged
weights: null  # or a weights.onnx written by `grainlab train`
_filter_: network
