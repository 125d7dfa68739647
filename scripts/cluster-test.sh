#!/usr/bin/env bash
# Starts a one-node Slurm, runs the scripts of examples/cluster under it and under Open MPI, and compares their
# pictures with unbroken renders. It needs root, for a network namespace that keeps the daemons to themselves.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
louver=$(realpath "${1:?usage: cluster-test.sh LOUVER}")

fail() {
    echo "error: $*" >&2
    exit 1
}

if [[ ${2:-} != --inside ]]; then
    [[ $EUID == 0 ]] || fail "this needs root; try: sudo $0 $louver"
    if ! type slurmctld slurmd srun munged ip mpirun >/dev/null 2>&1; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
            slurmctld slurmd slurm-client munge iproute2 openmpi-bin
    fi
    exec unshare --net "$0" "$louver" --inside
fi

work=$(mktemp -d)
daemons=()
finish() {
    local status=$?
    [[ $status == 0 ]] || tail -n 20 "$work"/*.log "$work"/slurm-*.out >&2 || true
    timeout 10 scancel --user root 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap finish EXIT
# munged refuses a socket that not everyone can reach.
chmod 755 "$work"
cd "$work"
mkdir bin state spool
ln -s "$louver" bin/louver
export PATH=$work/bin:$PATH SLURM_CONF=$work/slurm.conf

until_true() {
    for _ in $(seq 1200); do
        "$@" && return
        sleep 0.1
    done
    fail "still waiting for: $*"
}

start_slurm() {
    ip link set lo up
    # Name look-ups fail if loopback's own is the only address.
    ip address add 127.0.0.2/8 dev lo
    local host
    host=$(hostname -s)
    cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.sock
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
ReturnToService=2
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName=$host NodeAddr=127.0.0.1 CPUs=8
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
    echo CgroupPlugin=cgroup/v1 >cgroup.conf
    (umask 077 && head -c 128 /dev/urandom >munge.key)
    munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.sock" \
        --pid-file="$work/munged.pid" --seed-file="$work/munge.seed" >munged.log 2>&1 &
    daemons+=($!)
    until_true test -S munge.sock
    slurmctld -D -c >slurmctld.log 2>&1 &
    daemons+=($!)
    slurmd -D >slurmd.log 2>&1 &
    daemons+=($!)
    until_true is_idle
}

is_idle() { [[ $(timeout 10 sinfo --noheader --format %T 2>/dev/null) == idle ]]; }
is_queue_empty() { [[ -z $(timeout 10 squeue --noheader) ]]; }
submit() { timeout 60 sbatch --parsable "$@"; }

same() {
    cmp "$1" "$2" || fail "$1 is not $2"
    echo "ok: $1"
}

parts() {
    [[ $(find "$1.parts" -name '*.part' | wc -l) == "$2" ]] || fail "$1 does not have $2 parts"
}

start_slurm
scripts=$project/examples/cluster
scene=("$project/scenes/starter.toml" --size 101x67 --progress none)
export MPIRUN_FLAGS
mpi="--allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo --mca if_base_retain_loopback 1"

for finish in plain denoised; do
    flags=("${scene[@]}" --spp 8)
    [[ $finish == plain ]] || flags+=(--denoise=builtin)
    louver render "${flags[@]}" -o $finish.exr 2>>louver.log
    for shards in 2 3 7; do
        submit --ntasks $shards "$scripts/picture.sbatch" srun-$shards-$finish.exr "${flags[@]}" >/dev/null
        timeout 60 "$scripts/picture-array.sh" $shards array-$shards-$finish.exr "${flags[@]}" >/dev/null
        MPIRUN_FLAGS="$mpi -n $shards"
        timeout 120 "$scripts/picture-mpi.sh" mpi-$shards-$finish.exr "${flags[@]}" 2>>louver.log
    done
done
until_true is_queue_empty
for name in {srun,array,mpi}-{2,3,7}-{plain,denoised}; do
    IFS=- read -r _ shards finish <<<"$name"
    parts "$name.exr" "$shards"
    same "$name.exr" "$finish.exr"
done

flags="$(printf '%q ' "${scene[@]}") --spp 8 --shard auto"
# A script that does not call srun is one process, whatever --ntasks says.
submit --ntasks 2 --wrap "louver render $flags -o alone.exr" >/dev/null
submit --array 2-8:3 --ntasks 2 --wrap "srun louver render $flags -o 'nested.exr.parts/{shard}.part'" >/dev/null
submit --ntasks 3 --wrap "mpirun $mpi --bind-to none louver render $flags -o 'both.exr.parts/{shard}.part'" >/dev/null
submit --array 0-2 "$scripts/frames.sbatch" turn "${scene[@]}" --spp 2 --turntable 5 >/dev/null
submit --array 0-2 "$scripts/dataset.sbatch" set "$project/scenes/meshes" --views 2 --size 32x32 >/dev/null
until_true is_queue_empty
same alone.exr plain.exr
for name in nested:6 both:3; do
    parts "${name%:*}.exr" "${name#*:}"
    louver merge "${name%:*}.exr.parts"/*.part -o "${name%:*}.exr" 2>>louver.log
    same "${name%:*}.exr" plain.exr
done
louver render "${scene[@]}" --spp 2 --turntable 5 -o 'turn-####.png' 2>>louver.log
louver batch "$project/scenes/meshes" --out-dir whole --views 2 --size 32x32 2>>louver.log
for frame in 000{0..4}; do
    same "turn/$frame.png" "turn-$frame.png"
done
diff --recursive --exclude 'manifest*' set whole || fail "the sharded batch differs"
echo "ok: set"

# scancel sends SIGTERM, as a time limit or a pre-emption does.
flags=("$project/scenes/starter.toml" --size 101x67 --spp 3000)
job=$(submit "$scripts/long.sbatch" long.exr "${flags[@]}" --threads 1)
until_true grep --silent --no-messages Progress "slurm-$job.out"
timeout 10 scancel "$job"
until_true is_queue_empty
grep --silent "stopped at" "slurm-$job.out" || fail "the job was not stopped part of the way"
job=$(submit "$scripts/long.sbatch" long.exr "${flags[@]}" --threads 2)
louver render "${flags[@]}" -o unbroken.exr 2>>louver.log
until_true is_queue_empty
grep --silent "resuming at" "slurm-$job.out" || fail "the job did not resume"
same long.exr unbroken.exr
