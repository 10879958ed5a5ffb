title: KNN's number of neighbours
settings:
  classifier: knn
each:
  protocol: [paper, pixel]
space:
  classifier.k: {type: int, low: 1, high: 31, step: 2}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
