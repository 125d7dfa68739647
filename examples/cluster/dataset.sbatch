#!/usr/bin/env bash
# A dataset as a job array. Submit it again to render the models that are missing.
#   sbatch --array 0-99 --cpus-per-task 16 --mem 32G dataset.sbatch dataset models --views 32 --aov depth
#SBATCH --job-name=louver
#SBATCH --requeue
set -euo pipefail
folder=$1
shift

# Below the job's own limit, so that a huge model fails alone before Slurm ends the job.
if ((${SLURM_MEM_PER_NODE:-0} > 1)); then
    set -- --max-memory $((SLURM_MEM_PER_NODE * 8 / 10)) "$@"
fi
exec louver batch "$@" --out-dir "$folder" --shard auto --skip-existing
