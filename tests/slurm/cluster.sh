#!/usr/bin/env bash
# Run a command beside a private SLURM: tests/slurm/cluster.sh bash
# Both live in namespaces of their own, whose only network is loopback and whose processes all end
# with the command. This one machine poses as two nodes.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
  as_user=()
  [[ $EUID == 0 ]] || as_user=(--map-current-user --keep-caps)
  exec unshare "${as_user[@]}" --net --uts --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi

shift
root=$(realpath "$(dirname "$0")/../../.venv-slurm")
plugins=$(echo "$root"/usr/lib/*/slurm-wlm)
state=$(mktemp -d)
trap 'rm -rf "$state" || true' EXIT
export PATH=$root/usr/bin:$root/usr/sbin:$root/bin:$PATH
export LD_LIBRARY_PATH=$plugins:${plugins%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export SLURM_CONF=$state/slurm.conf TMPDIR=$state/tmp
mkdir "$TMPDIR" "$state"/node{1,2}

ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, SLURM's look-ups find no IPv4
printf '127.0.0.1 localhost node1\n127.0.0.2 node2\n' > "$state/hosts"
mount --bind "$state/hosts" /etc/hosts
hostname node1

cat > "$SLURM_CONF" <<END
ClusterName=private
SlurmctldHost=node1
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
PluginDir=$plugins
AuthInfo=socket=$state/munge.socket,cred_expire=10
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/slurmctld.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdSpoolDir=$state/%h
SlurmdPidFile=$state/%h.pid
SlurmdLogFile=$state/%h.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
KillWait=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node[1-2] CPUs=64 RealMemory=128000
# An srun on node2 would be answered at node1's address, so no batch script may start there.
PartitionName=one Nodes=node1 Default=YES State=UP
PartitionName=both Nodes=ALL State=UP
END

mungekey --create --keyfile="$state/munge.key"
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
  --pid-file="$state/munge.pid" --log-file="$state/munge.log" --seed-file="$state/munge.seed"
slurmctld-wlm
for node in node1 node2; do
  unshare --uts sh -c 'hostname "$0" && slurmd-wlm -d "$1"' "$node" "$root/usr/sbin/slurmstepd-wlm"
done
if ! timeout 120 srun --quiet --partition=both --nodes=2 true; then
  tail -n 20 "$state"/*.log >&2
  echo "Error: The private SLURM did not start; its logs are above." >&2
  exit 1
fi

"$@"
