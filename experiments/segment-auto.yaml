title: The default segmenter against the paper's best and a practitioner's
reproduce: true
about: |
  `auto` is told only the number of classes. Its constants were fitted on other images than these
  (docs/segmenting.md says which). Its rivals are `kssfcm_s`, the paper's best, and `tv_otsu`:
  total-variation smoothing, then Otsu's thresholds. The phantoms have two to four levels, every
  image here has true labels, and σ is in grey levels.

grid:
  seed: [0, 1, 2]
  study:
    phantoms:
      segmenter: [auto, kssfcm_s, tv_otsu]
      image: [character, gear, three_levels, rings, four_levels, waves]
      _noises:
        grain: {noise: gaussian, noise.sigma: [57, 80, 114]}
        impulses: {noise: salt_pepper, noise.density: [0.3, 0.45, 0.6]}
    every method:
      segmenter: glob(*)
      problem:
        phantom, Gaussian 80: {image: four_levels, noise: gaussian, noise.sigma: 80}
        phantom, mixed: {image: four_levels, noise: mixed}
        brain, Gaussian 20: {image: mni, noise: gaussian, noise.sigma: 20}
        brain, Gaussian 80: {image: mni, noise: gaussian, noise.sigma: 80}

where: {study: phantoms}

findings:
  - text: >
      On the phantoms `auto` misclassifies {auto:%} of the pixels on average, `tv_otsu` {tv:%} and
      `kssfcm_s` {paper:%}.
    values:
      auto: {where: {segmenter: auto}, metric: misclassified}
      tv: {where: {segmenter: tv_otsu}, metric: misclassified}
      paper: {where: {segmenter: kssfcm_s}, metric: misclassified}

tables:
  - name: every-method
    kind: pivot
    title: Accuracy of every method
    where: {study: every method}
    rows: segmenter
    columns: problem
  - name: gaussian
    kind: pivot
    title: Share of pixels misclassified under Gaussian noise
    metric: misclassified
    where: {noise: gaussian}
    rows: [image, noise.sigma]
    columns: segmenter
  - name: salt-pepper
    kind: pivot
    title: Share of pixels misclassified under salt-and-pepper noise
    metric: misclassified
    where: {noise: salt_pepper}
    rows: [image, noise.density]
    columns: segmenter

figures:
  - name: montage
    kind: montage
    title: Four levels under 60% salt-and-pepper noise
    where: {image: waves, noise.density: 0.6, segmenter: [auto, kssfcm_s, tv_otsu], seed: 0}
    rows: segmenter

claims:
  - says: On average `auto` makes at most half the errors of the better rival.
    <<: &half
      metric: misclassified
      better: &auto {segmenter: auto}
      than: &rivals {segmenter: [kssfcm_s, tv_otsu]}
      factor: 0.5
  - says: Under each kind of noise alone, `auto` makes at most half the errors of the better rival.
    <<: *half
    by: noise
  - says: In each case `auto` beats the better rival for that case.
    <<: *half
    factor: 1
    per: [image, noise.sigma, noise.density]
  - says: On the brain slice `auto` is within half a percentage point of the better rival, or ahead.
    where: {study: every method, image: mni}
    per: noise.sigma
    better: *auto
    than: *rivals
    slack: 0.005
