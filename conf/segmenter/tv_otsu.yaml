# Total-variation denoising, then Otsu's thresholds.
_target_: grainlab.segmentation.tv_otsu
_partial_: true
strength: 1.5
