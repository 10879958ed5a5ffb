# The magnitude of the Laplacian.
laplacian:
  _target_: my_methods.laplacian
  _partial_: true
