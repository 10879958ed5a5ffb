# Fuzzy c-means on grey values alone.
_target_: grainlab.segmentation.fcm
_partial_: true
m: 2.0
max_iter: 300
tol: 0.001
