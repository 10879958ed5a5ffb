# The recursive 3×3 median of ACWMF.
_target_: grainlab.denoising.baselines.acwmf.repair
_partial_: true
