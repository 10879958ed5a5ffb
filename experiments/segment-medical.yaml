title: KSSFCM_S and its rivals on medical images (Table 7, Figure 9)
reproduce: true
about: |
  The paper's two images are not available. The stand-ins are `mni`, a brain slice scored against its
  tissue labels, and `retina`, scored against two-class FCM of the clean image. `majority` is the
  accuracy of guessing the largest class. The paper compares the first five methods.

settings:
  noise: gaussian

grid:
  image: [mni, retina]
  noise.sigma: [80, 114]
  segmenter: [fcm_s, flicm, kwflicm, lmdklfcm, kssfcm_s, ssfcm, tv_otsu, auto]
  seed: [0, 1, 2]
pair: [[image, noise.sigma]]

tables:
  - name: table7
    kind: pivot
    title: "Table 7: Gaussian noise"
    rows: [image, noise.sigma, segmenter]
    metrics: [accuracy, psnr, majority, iterations]

figures:
  - name: figure9
    kind: montage
    title: "Figure 9: the brain slice"
    where: {image: mni, segmenter: [fcm_s, flicm, kwflicm, lmdklfcm, kssfcm_s, auto], seed: 0}
    rows: segmenter

claims:
  - section: 5
    says: KSSFCM_S converges (within 300 iterations, in every run).
    <<: &each {per: image}
    metric: converged
    better: &kernel {segmenter: kssfcm_s}
    than: 0.999
  - section: 6.3
    says: FLICM, KWFLICM and LMDKLFCM suppress Gaussian noise better than FCM_S and SSFCM.
    <<: *each
    better: &rivals {segmenter: [flicm, kwflicm, lmdklfcm]}
    than: {segmenter: [fcm_s, ssfcm]}
  - section: 6.3
    says: KSSFCM_S is clearly more accurate than FCM_S (by a point).
    <<: *each
    better: *kernel
    than: {segmenter: fcm_s}
    slack: -0.01
  - section: 6.3
    says: It suppresses noise almost twice as well (1.8 times the PSNR).
    <<: *each
    metric: psnr
    better: *kernel
    than: {segmenter: fcm_s}
    factor: 1.8
  - section: 6.3
    says: It improves slightly on FLICM, KWFLICM and LMDKLFCM.
    <<: *each
    better: *kernel
    than: *rivals
