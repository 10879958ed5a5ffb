# The median of a window grown until its median is no impulse (AMF).
_target_: grainlab.denoising.baselines.amf.repair
_partial_: true
max_size: 39
