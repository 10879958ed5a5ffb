# Control: the true mask, so the filter runs on exactly the corrupt pixels.
_target_: grainlab.denoising.controls.oracle
_partial_: true
