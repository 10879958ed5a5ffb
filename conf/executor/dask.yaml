# An existing Dask cluster: executor.address=tcp://HOST:PORT.
_target_: grainlab.lab.executors.dask
_partial_: true
address: null
timeout: 10  # seconds to wait for the scheduler
