# Impulses of any grey level.
_target_: grainlab.noise.random_valued
_partial_: true
density: 0.2
