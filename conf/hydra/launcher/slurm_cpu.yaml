# One array task for each job of a sweep. Other keys: `iliar train --cfg hydra hydra/launcher=slurm_cpu`.
defaults:
  - submitit_slurm
  - _self_

nodes: ${trainer.num_nodes}
tasks_per_node: ${trainer.devices}
cpus_per_task: 8
mem_gb: 16
timeout_min: 240
signal_delay_s: 60 # before the time limit, the job requeues itself...
max_num_timeout: 20 # ...this many times at most
stderr_to_stdout: true
additional_parameters:
  requeue: true # also after pre-emption or a node's failure
setup:
  # srun does not inherit the count, and libraries would otherwise size themselves for the node.
  - export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
  - export LOKY_MAX_CPU_COUNT=$SLURM_CPUS_PER_TASK
