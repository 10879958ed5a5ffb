# Adapt the packaged network to a folder of clean images, in minutes on a CPU.
defaults: [network, _self_]
start: packaged
steps: 3000
batch: 12
crop: 48
scenes: 1500
rate: 0.0002
save_every: 500
