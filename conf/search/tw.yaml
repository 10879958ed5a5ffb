title: TW's network and wavelet band
settings:
  classifier: tw
each:
  protocol: [paper, pixel]
space:
  classifier.k: {type: int, low: 10, high: 1000, log: true}
  classifier.duw: {type: real, low: 0.01, high: 0.5, log: true}
  classifier.s_f: {type: real, low: 0.05, high: 5, log: true}
  classifier.s_g: {type: real, low: 0.05, high: 5, log: true}
  features.wavelet.level: {type: int, low: 1, high: 3}
  features.wavelet.band: {type: choice, options: [horizontal, vertical, diagonal]}
metric: psnr
population: 10
generations: 5
baseline: paper's values
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
