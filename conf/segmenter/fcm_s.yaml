# FCM with the mean distance of each pixel's neighbours.
_target_: grainlab.segmentation.fcm_s
_partial_: true
beta: 3.8
size: 3
m: 2.0
max_iter: 300
tol: 0.001
