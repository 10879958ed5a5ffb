# The repair of the default restorer.
_target_: grainlab.denoising.restorers.auto.fill
_partial_: true
