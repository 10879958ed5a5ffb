# @package _global_
# Add noise to an image, segment it and score the labels.
defaults:
  - /segmenter: kssfcm_s
  - /noise: gaussian
  - _self_

_task_: grainlab.lab.tasks.segment.TASK
image: four_levels
n_classes: null  # as many as the image truly has, or else two
seed: 0
