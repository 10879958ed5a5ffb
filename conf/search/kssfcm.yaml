title: KSSFCM_S's α, β and window by genetic search
about: |
  The paper fixes α = 13, β = 3.8 and a 3×3 window. This search tunes the three on one four-level
  phantom under heavy Gaussian noise, and tests the winner on another.

settings:
  segmenter: kssfcm_s
  image: four_levels
  noise.sigma: 114
space:
  segmenter.alpha: {type: real, low: 1, high: 40, log: true}
  segmenter.beta: {type: real, low: 0.2, high: 20, log: true}
  segmenter.size: {type: choice, options: [3, 5, 7, 9]}

metric: accuracy
validation: waves
population: 10
generations: 5

baseline: paper's values
controls:
  auto: {segmenter: auto}
