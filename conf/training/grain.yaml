# Train a network that removes grain, from random weights. The sizes are for a GPU.
defaults: [network, _self_]
removes: grain
steps: 70000
batch: 128
crop: 128
scenes: 24000  # clean scenes; each crop gets new grain
rate: 0.001
weight_decay: 0.05
save_every: 5000
widths: [64, 128, 192]  # channels at half, quarter and eighth resolution
blocks: [1, 1, 4, 1, 1]
