# @package _global_
# Add noise to an image, detect the corrupt pixels, filter them and score the result.
defaults:
  - /classifier: tasom
  - /features: [median, norm]
  - /filter: median
  - /noise: salt_pepper
  - /protocol: paper
  - _self_

_task_: grainlab.lab.tasks.denoise.TASK
train: camera
test: astronaut
window: 3  # side of the window that features describe
seed: 0
