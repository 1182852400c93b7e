#!/usr/bin/env bash
# One run on several GPUs or nodes, one task for each GPU. With iliar's Python active:
#   sbatch --ntasks-per-node=4 --gpus-per-node=4 slurm/ddp.sbatch model=multicam
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 slurm/ddp.sbatch model=multicam
# Without --gpus-per-node it trains on CPUs.
#SBATCH --job-name=iliar-ddp
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --open-mode=append

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK LOKY_MAX_CPU_COUNT=$SLURM_CPUS_PER_TASK
# Not for ever, in case one epoch outlasts the limit.
trap '((${SLURM_RESTART_COUNT:-0} < 20)) && scontrol requeue "$SLURM_JOB_ID"' USR1

# In the background, because bash handles a signal only while it is in `wait`.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit python -u -m iliar.train \
  trainer.num_nodes="$SLURM_JOB_NUM_NODES" trainer.devices="$SLURM_NTASKS_PER_NODE" "$@" &
wait $!
