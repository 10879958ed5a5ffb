title: KSSFCM_S and its rivals on remote sensing (Table 8, Figures 10-11)
reproduce: true
about: |
  The paper's two images are not available. By default two crops of the aerial photograph `aero`
  stand in, at the paper's sizes. The reference is two-class FCM of the clean image, and `majority`
  is the accuracy of guessing its largest class. The paper compares the first five methods, which
  here share one compiled loop, so their times differ by method and not by implementation.

settings:
  noise: salt_pepper
  noise.density: 0.3

grid:
  image: [aero_a, aero_b]
  segmenter: [fcm_s, flicm, kwflicm, lmdklfcm, kssfcm_s, tv_otsu, auto]
  seed: [0, 1, 2]

findings:
  - text: >
      Averaged over the images, KSSFCM_S labels {kernel:%} of the pixels correctly, KWFLICM
      {weighted:%} and FCM_S {simple:%}. Guessing the largest class scores {majority:%},
      `tv_otsu` {tv:%} and grainlab's `auto` {auto:%}.
    values:
      kernel: {where: {segmenter: kssfcm_s}}
      weighted: {where: {segmenter: kwflicm}}
      simple: {where: {segmenter: fcm_s}}
      majority: {metric: majority}
      tv: {where: {segmenter: tv_otsu}}
      auto: {where: {segmenter: auto}}

tables:
  - name: table8
    kind: pivot
    title: "Table 8: 30% salt-and-pepper noise"
    rows: [image, segmenter]
    metrics: [accuracy, psnr, majority, iterations]

figures:
  - name: figure10
    kind: montage
    title: "Figure 10: the first image under 30% salt-and-pepper noise"
    where: {image: aero_a, segmenter: [fcm_s, flicm, kwflicm, lmdklfcm, kssfcm_s, auto], seed: 0}
    rows: segmenter
  - name: figure11
    kind: bars
    title: "Figure 11: run times"
    metric: segment_s
    series: segmenter
    by: image

claims:
  - section: 5
    says: KSSFCM_S converges (within 300 iterations, in every run).
    <<: &each {per: image}
    metric: converged
    better: &kernel {segmenter: kssfcm_s}
    than: 0.999
  - section: 6.3
    says: FCM_S is the least accurate of the five.
    <<: *each
    better: {segmenter: [flicm, kwflicm, lmdklfcm, kssfcm_s]}
    than: &simple {segmenter: fcm_s}
  - section: 6.3
    says: KSSFCM_S suppresses noise almost three times as well as FCM_S (2.7 times the PSNR).
    <<: *each
    metric: psnr
    better: *kernel
    than: *simple
    factor: 2.7
  - section: 6.3
    says: KSSFCM_S is slightly more accurate than FLICM and LMDKLFCM.
    <<: *each
    better: *kernel
    than: &middle {segmenter: [flicm, lmdklfcm]}
  - section: 6.3
    says: KSSFCM_S suppresses noise almost half as well again as those two (1.4 times the PSNR).
    <<: *each
    metric: psnr
    better: *kernel
    than: *middle
    factor: 1.4
  - section: 6.3
    says: KSSFCM_S is on a level with KWFLICM (at most a percentage point behind).
    <<: *each
    better: *kernel
    than: &weighted {segmenter: kwflicm}
    slack: 0.01
  - section: 6.3
    says: KSSFCM_S extracts the objects more accurately than KWFLICM.
    <<: *each
    better: *kernel
    than: *weighted
  - section: 6.3
    says: FCM_S is the fastest of the five.
    <<: &timed {per: image, metric: segment_s}
    better: *simple
    than: {segmenter: [flicm, kwflicm, lmdklfcm, kssfcm_s]}
  - section: 6.3
    says: FLICM is faster than KWFLICM, LMDKLFCM and KSSFCM_S.
    <<: *timed
    better: {segmenter: flicm}
    than: {segmenter: [kwflicm, lmdklfcm, kssfcm_s]}
  - section: 6.3
    says: LMDKLFCM is the slowest.
    <<: *timed
    better: {segmenter: [fcm_s, flicm, kwflicm, kssfcm_s]}
    than: {segmenter: lmdklfcm}
  - section: 6.3
    says: KSSFCM_S is faster than KWFLICM.
    <<: *timed
    better: *kernel
    than: *weighted
  - section: ours
    says: "`auto` keeps fine texture at least as well as KWFLICM."
    <<: *each
    better: {segmenter: auto}
    than: *weighted
