# Morphological reconstruction, FCM, then a median of the memberships.
_target_: grainlab.segmentation.frfcm
_partial_: true
size: 3
m: 2.0
max_iter: 300
tol: 0.001
