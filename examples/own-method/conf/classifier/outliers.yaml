# Pixels far from their median.
_target_: my_methods.outliers
_partial_: true
threshold: 0.15
