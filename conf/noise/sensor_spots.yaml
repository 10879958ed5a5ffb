# Bright and dark spots a few pixels wide, on top of grain.
_target_: grainlab.noise.sensor_spots
_partial_: true
density: 0.01
width: 3
bright: 0.9
least: 0.15
sigma: 0  # grey levels of 255
