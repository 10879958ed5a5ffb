# Train the packaged grain network from random weights, in a quarter of an hour on a GPU.
defaults: [network, _self_]
removes: grain
steps: 70000
batch: 128
crop: 128
scenes: 40000  # clean scenes; each crop gets new grain
rate: 0.001
weight_decay: 0.05
save_every: 5000
widths: [64, 128, 192]  # channels at half, quarter and eighth resolution
blocks: [1, 1, 4, 1, 1]
