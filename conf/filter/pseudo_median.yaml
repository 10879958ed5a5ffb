# Pratt's mean of maximin and minimax along the window's row and column.
_target_: grainlab.denoising.filters.pseudo_median
_partial_: true
size: 3
