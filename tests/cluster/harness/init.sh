#!/bin/bash
# The first process of the cluster's namespaces. Hides whatever of the host Kubernetes would change,
# then runs the command. Usage: init.sh TOOLS COMMAND...
set -euo pipefail
[[ $$ == 1 ]] || { echo "init.sh runs only in the cluster's own namespaces" >&2; exit 1; }
tools=$1 work=$LANAI_CLUSTER
shift

mapfile -t hierarchies < <(awk '$3 ~ /^cgroup2?$/ { print $2, $3, $4 }' /proc/mounts)
umount --recursive /sys
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for hierarchy in "${hierarchies[@]}"; do
  read -r path type options <<<"$hierarchy"
  mkdir -p "$path"
  if [[ $type == cgroup ]]; then
    mount -t cgroup -o "$(sed 's/,release_agent=[^,]*//' <<<"$options")" cgroup "$path"
  else
    mount -t cgroup2 cgroup2 "$path"
  fi
done
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
  mkdir /sys/fs/cgroup/init
  echo 1 >/sys/fs/cgroup/init/cgroup.procs
  sed 's/\(^\| \)/&+/g' /sys/fs/cgroup/cgroup.controllers >"$work/controllers"
  cat "$work/controllers" >/sys/fs/cgroup/cgroup.subtree_control
fi

mkdir -p "$work"/{etc,etc.work,lib,log,cache,tmp,sysctl}
mount -t overlay -o "lowerdir=$tools/root/usr:/usr" overlay /usr
mount -t overlay -o "lowerdir=/etc:$tools/root/etc,upperdir=$work/etc,workdir=$work/etc.work" overlay /etc
for name in lib log cache tmp; do mount --bind "$work/$name" "/var/$name"; done
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
mount --bind /dev/null /dev/kmsg
rm -f /etc/hosts /etc/resolv.conf
echo "127.0.0.1 localhost node" >/etc/hosts
touch /etc/resolv.conf
echo node >/proc/sys/kernel/hostname
export TMPDIR=/var/tmp

# The kubelet insists on these values of the host's. It gets plain files that hold them.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  key=${pair%=*}
  echo "${pair#*=}" >"$work/sysctl/${key##*/}"
  mount --bind "$work/sysctl/${key##*/}" "/proc/sys/$key"
done
mount --make-rshared /

# Not exec: this shell stays to reap orphans.
"$@" || exit
