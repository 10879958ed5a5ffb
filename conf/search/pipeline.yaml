title: Features, classifier and filter together
each:
  protocol: [paper, pixel]
space:
  features:
    type: subset
    options: [mean, median, std, norm, entropy, hist_energy, hist_entropy, wavelet]
  classifier: {type: choice, options: [tasom, nsom, chsom, mlp, rbf, knn, svm, fcm]}
  filter: {type: choice, options: [median, alpha_trimmed, pseudo_median, mean, gaussian, wiener]}
  filter.size: {type: int, low: 3, high: 7, step: 2}
metric: psnr
population: 16
generations: 6
baseline: paper's pipeline
controls:
  no detector: {classifier: all}
  true mask: {classifier: oracle}
