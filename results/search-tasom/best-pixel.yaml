settings:
  classifier: tasom
  protocol: pixel
  classifier.max_neurons: 126
  classifier.initial_neurons: 10
  classifier.k: 69
  classifier.duw: 0.0275
  classifier.dwd: 0.000739
  classifier.s_f: 0.332
  classifier.s_g: 1.85
  classifier.epochs: 5
