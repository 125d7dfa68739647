#!/usr/bin/env bash
# One picture under Open MPI, with a rank on each host. The folder must be on a file system that they share.
#   MPIRUN_FLAGS="--hostfile hosts --map-by ppr:1:node" ./picture-mpi.sh room.exr room.glb --spp 4096
set -euo pipefail
picture=$1
shift

# Without --bind-to none, each rank is pinned to one core.
read -ra flags <<<"${MPIRUN_FLAGS:-}"
mpirun --bind-to none "${flags[@]}" \
    louver render "$@" --shard auto -o "$picture.parts/{shard}.part" --resume "$picture.parts/{shard}.part"
louver merge "$picture.parts"/*.part -o "$picture"
