# Contraharmonic mean of negative order, for salt.
_target_: grainlab.denoising.filters.contraharmonic
_partial_: true
size: 3
order: -1.5
