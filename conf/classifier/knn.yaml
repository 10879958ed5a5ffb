# The majority of the k nearest training pixels.
_target_: grainlab.denoising.classifiers.KNN
k: 3
