#!/usr/bin/env bash
# A sequence as a job array. Submit it again to render the frames that are missing.
#   sbatch --array 0-15 --cpus-per-task 16 frames.sbatch shot walk.glb --frames 0-239
#SBATCH --job-name=louver
#SBATCH --requeue
set -euo pipefail
folder=$1
shift

exec louver render "$@" --shard auto --skip-existing -o "$folder/####.png" \
    --checkpoint "$folder/checkpoints/####.ckpt" --resume "$folder/checkpoints/####.ckpt"
