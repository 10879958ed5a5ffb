title: My filter against two others
settings: {classifier: oracle}  # every filter gets the true mask
grid:
  filter: [normalised_blur, growing_median, interpolate]
  noise.density: [0.2, 0.5, 0.8]
  test: [astronaut, china, flower]
  seed: [0, 1, 2]
tables:
  - {name: psnr, kind: pivot, title: PSNR by density, rows: filter, columns: noise.density}
figures:
  - {name: curves, kind: lines, title: PSNR by density, x: noise.density, series: filter}
claims:
  - says: My filter beats the growing median at every density.
    better: {filter: normalised_blur}
    than: {filter: growing_median}
    per: noise.density
