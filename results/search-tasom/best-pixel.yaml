settings:
  classifier: tasom
  protocol: pixel
  classifier.max_neurons: 122
  classifier.initial_neurons: 8
  classifier.k: 69
  classifier.duw: 0.0217
  classifier.dwd: 0.000731
  classifier.s_f: 0.323
  classifier.s_g: 3.14
  classifier.epochs: 9
