# Gaussian units on greedily chosen samples, with a least-squares output.
_target_: grainlab.denoising.classifiers.RBF
spread: 6.9
max_centres: 500
tol: 1.0e-10
ridge: 1.0e-08
