# New SLURM jobs, as many as --jobs, through dask-jobqueue.
_target_: grainlab.lab.executors.slurm
_partial_: true
# Any argument of dask_jobqueue.SLURMCluster can be added, as in +executor.interface=ib0.
queue: null
account: null
cores: 4
processes: 1
memory: 8GB
walltime: "01:00:00"
