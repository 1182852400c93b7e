#!/usr/bin/env bash
# One long run, which requeues itself at the time limit and resumes. With iliar's Python active:
#   sbatch slurm/train.sbatch model=resnet9ch trainer.max_epochs=100
#   sbatch --gpus-per-node=1 --partition=gpu slurm/train.sbatch model=multicam
#SBATCH --job-name=iliar-train
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --open-mode=append

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK LOKY_MAX_CPU_COUNT=$SLURM_CPUS_PER_TASK
# Not for ever, in case one epoch outlasts the limit.
trap '((${SLURM_RESTART_COUNT:-0} < 20)) && scontrol requeue "$SLURM_JOB_ID"' USR1

# In the background, because bash handles a signal only while it is in `wait`.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" python -u -m iliar.train "$@" &
wait $!
