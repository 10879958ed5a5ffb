title: The SVM's penalty
settings:
  classifier: svm
each:
  protocol: [paper, pixel]
space:
  classifier.C: {type: real, low: 0.01, high: 100, log: true}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
