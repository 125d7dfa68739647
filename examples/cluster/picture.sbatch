#!/usr/bin/env bash
# One picture on many nodes, in one allocation. If the job is requeued, each shard goes on where it stopped.
#   sbatch --nodes 16 --ntasks-per-node 1 --exclusive picture.sbatch room.exr room.glb --spp 4096 --denoise
#SBATCH --job-name=louver
#SBATCH --requeue
set -euo pipefail
picture=$1
shift

# srun does not inherit --cpus-per-task in every version of Slurm.
srun ${SLURM_CPUS_PER_TASK:+--cpus-per-task "$SLURM_CPUS_PER_TASK"} \
    louver render "$@" --shard auto -o "$picture.parts/{shard}.part" --resume "$picture.parts/{shard}.part"
louver merge "$picture.parts"/*.part -o "$picture"
