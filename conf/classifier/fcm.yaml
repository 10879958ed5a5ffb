# Two fuzzy c-means clusters; the true mask only names them.
_target_: grainlab.denoising.classifiers.FCM
m: 2.0
max_iter: 300
tol: 1.0e-05
