# A perceptron with one sigmoid layer, trained by Levenberg-Marquardt.
_target_: grainlab.denoising.classifiers.MLP
hidden: 6
epochs: 100
