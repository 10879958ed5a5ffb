title: Fuzzy c-means' fuzziness
settings:
  classifier: fcm
each:
  protocol: [paper, pixel]
space:
  classifier.m: {type: real, low: 1.1, high: 4}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
