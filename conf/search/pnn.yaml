title: The PNN's spread
settings:
  classifier: pnn
each:
  protocol: [paper, pixel]
space:
  classifier.spread: {type: real, low: 0.01, high: 0.3, log: true}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
