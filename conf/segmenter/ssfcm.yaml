# The paper's SSFCM: FCM guided by the mean membership of each window.
_target_: grainlab.segmentation.ssfcm
_partial_: true
alpha: 13.0
size: 3
m: 2.0
max_iter: 300
tol: 0.001
