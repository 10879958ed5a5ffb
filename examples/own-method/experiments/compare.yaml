title: My methods against the paper's
settings:
  protocol: pixel
grid:
  test: [astronaut, china, flower, aero]
  noise: [salt_pepper, streaks]
  seed: [0, 1]
  method:
    plain median: {classifier: all, filter: median}
    TASOM: {classifier: tasom, filter: median}
    my rule: {classifier: outliers, filter: normalised_blur}
    my tree: {classifier: tree, features: laplacian+median, filter: normalised_blur}

tables:
  - name: ranking
    kind: comparison
    title: Ranking over all images
    method: method
    baseline: {method: TASOM}
    metrics: [ssim, total_s]
  - {name: by-noise, kind: pivot, title: PSNR by noise, rows: method, columns: noise}
figures:
  - {name: ranking, kind: bars, title: PSNR by noise, series: method, by: noise}
  - {name: montage, kind: montage, title: Samples, rows: method, where: {noise: streaks}}
