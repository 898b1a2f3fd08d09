#!/bin/bash
# Runs a command beside a one-node Slurm cluster that nothing else can reach, as root:
#
#     apt-get install slurmctld slurmd slurm-client munge iproute2
#     tests/runner/executors/local_slurm.sh pytest tests/runner/executors/test_real_slurm.py
#
# The cluster has a network and process ids of its own, so its daemons end with the command.
set -euo pipefail

if [ -z "${EVBENCH_LOCAL_SLURM:-}" ]; then
    EVBENCH_LOCAL_SLURM=$(mktemp -d)
    export EVBENCH_LOCAL_SLURM
    trap 'rm -rf "$EVBENCH_LOCAL_SLURM"' EXIT
    unshare --net --uts --pid --mount-proc --fork --kill-child "$0" "$@"
    exit
fi

home=$EVBENCH_LOCAL_SLURM
chmod 755 "$home"
mkdir "$home/state" "$home/spool"
hostname localhost
ip link set lo up
# With 127.0.0.1 alone, Slurm's address look-ups find no configured network.
ip address add 127.0.0.2/8 dev lo

mungekey --create --keyfile="$home/munge.key"
munged --force --socket="$home/munge.socket" --key-file="$home/munge.key" \
    --log-file="$home/munge.log" --pid-file="$home/munge.pid" --seed-file="$home/munge.seed"

export SLURM_CONF=$home/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$home/munge.socket,cred_expire=10
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MaxArraySize=5
KillWait=2
NodeName=localhost CPUs=2 State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader --format=%T | grep -qx idle; do sleep 0.5; done'
"$@"
