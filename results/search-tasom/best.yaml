settings:
  classifier: tasom
  protocol: paper
  classifier.max_neurons: 126
  classifier.initial_neurons: 8
  classifier.k: 51
  classifier.duw: 0.01
  classifier.dwd: 0.000355
  classifier.s_f: 0.581
  classifier.s_g: 1.43
  classifier.epochs: 7
