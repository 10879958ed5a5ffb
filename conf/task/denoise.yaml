# @package _global_
# Add noise to an image, detect the corrupt pixels, filter them and score the result.
defaults:
  - _self_
  - /noise: salt_pepper
  - /protocol: paper
  - /features: [median, norm]
  - /filter: median
  - /classifier: tasom  # last, so that its options may override the groups above

_task_: grainlab.lab.tasks.denoise.TASK
train: camera
test: astronaut
window: 3  # side of the window that features describe
seed: 0
