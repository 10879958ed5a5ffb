"""Training of the restoring network. It needs the ``train`` extra."""
