#!/usr/bin/env bash
# One long render on a node that may be taken away. Requeued or submitted again, it goes on.
#   sbatch --exclusive long.sbatch room.exr room.glb --spp 65536
#SBATCH --job-name=louver
#SBATCH --requeue
set -euo pipefail
picture=$1
shift

exec louver render "$@" -o "$picture" --checkpoint "$picture.ckpt" --resume "$picture.ckpt" --progress plain
