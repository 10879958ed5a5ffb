# Train the packaged network from random weights, in minutes on a GPU.
removes: impulses  # or grain
seed: 0
start: null  # random weights; or `packaged`, or a weights.onnx
device: auto  # cuda where there is one, or else cpu
steps: 19000
batch: 96
crop: 96
scenes: 12288  # noisy examples, made once, from which the crops are cut
rate: 0.001
weight_decay: 0.05
save_every: 1000  # steps between checkpoints
widths: [32, 48, 96]  # channels at full, half and quarter resolution
blocks: [1, 2, 3, 1, 1]  # residual blocks at each level, on the way down and up again
