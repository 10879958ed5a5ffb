# As published: features describe a window, and the whole block around a flagged pixel is filtered.
labels: images  # for classifiers with one network per class; the others learn the true mask
block: 3
extra_features: {}
