title: The RBF network's width and size
settings:
  classifier: rbf
each:
  protocol: [paper, pixel]
space:
  classifier.spread: {type: real, low: 0.1, high: 20, log: true}
  classifier.max_centres: {type: int, low: 10, high: 200, log: true}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
