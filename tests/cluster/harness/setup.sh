#!/bin/bash
# Puts the test cluster's programs under .tools/cluster. Nothing is installed on the host: Debian's
# packages are only unpacked, and are laid over /usr inside the cluster's own mount namespace.
set -euo pipefail

tools="$(cd "$(dirname "$0")/../../.." && pwd)/.tools/cluster"
stamp="$(sha256sum <"$0")"
[[ "$(cat "$tools/stamp" 2>/dev/null)" == "$stamp" ]] && exit 0
rm -rf "$tools"
mkdir -p "$tools"/{apt/lists/partial,apt/archives/partial,root}

micromamba create --quiet --yes --prefix "$tools/conda" --override-channels --channel conda-forge \
  'kubernetes-server=1.34' 'kubernetes-client=1.34' etcd coredns crane tilt

# apt fetches what the host lacks of these packages and of their dependencies.
apt=(apt-get --quiet=2 -o "Dir::State::Lists=$tools/apt/lists" -o "Dir::Cache=$tools/apt"
  -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" install --download-only --yes --no-install-recommends \
  containerd runc crun containernetworking-plugins iptables iproute2 conntrack \
  docker-registry apache2-utils busybox-static podman buildah
for package in "$tools"/apt/archives/*.deb; do
  [[ -e "$package" ]] && dpkg-deb --extract "$package" "$tools/root"
done
rm -rf "$tools/apt"

# What the packages' install scripts, and a merged /usr, would have done.
cd "$tools/root"
mkdir -p usr/sbin etc
for directory in bin sbin lib lib64; do
  if [[ -d "$directory" ]]; then cp -a --remove-destination "$directory" usr/ && rm -r "$directory"; fi
done
for name in ip{,6}tables{,-save,-restore}; do ln -sf xtables-nft-multi "usr/sbin/$name"; done

echo "$stamp" >"$tools/stamp"
