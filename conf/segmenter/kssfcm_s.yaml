# The paper's KSSFCM_S: SSFCM_S with Gaussian-kernel distances.
_target_: grainlab.segmentation.kssfcm_s
_partial_: true
alpha: 13.0
beta: 3.8
size: 3
bandwidth: null
m: 2.0
max_iter: 300
tol: 0.001
