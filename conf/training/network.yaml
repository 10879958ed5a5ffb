# Train the packaged network from random weights.
seed: 0
start: null  # random weights; or `packaged`, or a weights.onnx
device: auto  # cuda where there is one, or else cpu
steps: 45000
batch: 12
crop: 48
scenes: 4950  # noisy examples, made once, from which the crops are cut
rate: 0.0015
weight_decay: 0.05
save_every: 1000  # steps between checkpoints
widths: [32, 48, 64]  # channels at full, half and quarter resolution
blocks: [1, 1, 1, 1, 1]  # residual blocks at each level, on the way down and up again
