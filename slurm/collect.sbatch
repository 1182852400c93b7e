#!/usr/bin/env bash
# Collection as an array. Each task records `frames` into data/collect-ARRAY/part_TASK.
# With iliar's Python active:
#   sbatch slurm/collect.sbatch frames=50000
#   DATA=/scratch/laps sbatch --array=0-15 slurm/collect.sbatch controller=pure_pursuit
#SBATCH --job-name=iliar-collect
#SBATCH --array=0-3
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append

for override in "$@"; do
  if [[ $override == out=* || $override == seed=* ]]; then
    echo "Error: Each task has its own seed and out; remove '$override', and set DATA=DIR for the folder." >&2
    exit 1
  fi
done

# The job's id is the seed, so that no two tasks or submissions record the same laps.
# The folder is this task's alone, so a requeued task may start it afresh.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" python -u -m iliar.collect \
  workers="$SLURM_CPUS_PER_TASK" "$@" seed="$SLURM_JOB_ID" overwrite=true \
  out="'${DATA:-data}/collect-$SLURM_ARRAY_JOB_ID/part_$SLURM_ARRAY_TASK_ID'"
