title: Ch-SOM's grid and schedule
settings:
  classifier: chsom
each:
  protocol: [paper, pixel]
space:
  classifier.rows: {type: int, low: 2, high: 10}
  classifier.columns: {type: int, low: 2, high: 10}
  classifier.ordering_steps: {type: int, low: 100, high: 10000, log: true}
  classifier.ordering_rate: {type: real, low: 0.2, high: 1}
  classifier.tuning_rate: {type: real, low: 0.001, high: 0.2, log: true}
  classifier.epochs: {type: int, low: 1, high: 100, log: true}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
