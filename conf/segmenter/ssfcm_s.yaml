# The paper's SSFCM_S: SSFCM with a distance to each window's mean grey value.
_target_: grainlab.segmentation.ssfcm_s
_partial_: true
alpha: 13.0
beta: 3.8
size: 3
m: 2.0
max_iter: 300
tol: 0.001
