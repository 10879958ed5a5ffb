# Works out the noise and the kind of picture for itself; the default.
_target_: grainlab.segmentation.auto
_partial_: true
max_iter: 30
