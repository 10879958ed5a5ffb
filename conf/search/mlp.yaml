title: The perceptron's size and training
settings:
  classifier: mlp
each:
  protocol: [paper, pixel]
space:
  classifier.hidden: {type: int, low: 2, high: 12}
  classifier.epochs: {type: int, low: 5, high: 150, log: true}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
