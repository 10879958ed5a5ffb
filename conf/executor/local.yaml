# Processes on this machine, as many as --jobs.
_target_: grainlab.lab.executors.local
_partial_: true
