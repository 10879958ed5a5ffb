# A support vector machine with a quadratic kernel.
_target_: grainlab.denoising.classifiers.SVM
C: 1.0
tol: 1.0e-07
