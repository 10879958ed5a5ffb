# Contraharmonic mean of positive order, for pepper.
_target_: grainlab.denoising.filters.contraharmonic
_partial_: true
size: 3
order: 1.5
