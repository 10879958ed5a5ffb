# FCM with a fuzzy factor from the neighbours; it has no weight to set.
_target_: grainlab.segmentation.flicm
_partial_: true
size: 3
m: 2.0
max_iter: 300
tol: 0.001
