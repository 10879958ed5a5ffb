# Probabilistic neural network: the class with the largest Parzen sum.
_target_: grainlab.denoising.classifiers.PNN
spread: 0.05
