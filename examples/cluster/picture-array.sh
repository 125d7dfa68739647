#!/usr/bin/env bash
# One picture as a job array, whose tasks start whenever a node is free, and a job that merges them afterwards.
# Run it again to finish what a time limit has cut short. Variables such as SBATCH_PARTITION reach both jobs.
#   CPUS_PER_TASK=16 ./picture-array.sh 64 room.exr room.glb --spp 4096 --denoise
set -euo pipefail
shards=$1 picture=$2
shift 2

submit() {
    local options=()
    while [[ $1 == --* ]]; do
        options+=("$1")
        shift
    done
    sbatch --parsable --job-name=louver "${options[@]}" <<<"#!/usr/bin/env bash
exec $(printf '%q ' "$@")"
}

part="$picture.parts/{shard}.part"
array=$(submit "--array=1-$shards" --requeue "--cpus-per-task=${CPUS_PER_TASK:-1}" \
    louver render "$@" --shard auto -o "$part" --resume "$part")
submit "--dependency=afterok:${array%%;*}" --kill-on-invalid-dep=yes \
    bash -c 'louver merge "$0.parts"/*.part -o "$0"' "$picture"
