settings:
  classifier: tasom
  protocol: paper
  classifier.max_neurons: 200
  classifier.initial_neurons: 8
  classifier.k: 42
  classifier.duw: 0.201
  classifier.dwd: 0.00462
  classifier.s_f: 0.384
  classifier.s_g: 1.67
  classifier.epochs: 15
