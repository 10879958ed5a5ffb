# Black and white impulses.
_target_: grainlab.noise.salt_pepper
_partial_: true
density: 0.2
salt: 0.5  # share of the impulses that are white
