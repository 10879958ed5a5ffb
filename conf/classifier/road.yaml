# Rank-ordered absolute differences (ROAD) above a threshold.
_target_: grainlab.denoising.baselines.rules.road
_partial_: true
size: 5
nearest: 8
threshold: 12  # grey levels of 255
