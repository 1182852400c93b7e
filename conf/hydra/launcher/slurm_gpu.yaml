defaults:
  - slurm_cpu
  - _self_

gpus_per_node: ${trainer.devices}
mem_gb: 32
