#!/usr/bin/env bash
# Makes the emulated node's disk, kernel, initrd and ssh key in the folder $1. $2 is the folder of kubelet and kube-proxy.
set -euo pipefail
exec >&2
out=$1 kubernetes=$2 root=$1/root

install -d -m 700 "$out"
packages=linux-image-cloud-amd64,containerd,runc,containernetworking-plugins,iptables,iproute2,conntrack,kmod
debootstrap --variant=minbase --include="$packages,busybox-static,dropbear-bin" bookworm "$root"
rm "$root"/var/cache/apt/archives/*.deb
mv "$root"/boot/vmlinuz-* "$out/kernel"
mv "$root"/boot/initrd.img-* "$out/initrd"
install "$kubernetes"/{kubelet,kube-proxy} "$root/usr/local/bin"

ssh-keygen -q -t ed25519 -N '' -C '' -f "$out/key"
install -D -m 600 "$out/key.pub" "$root/root/.ssh/authorized_keys"

# The container that holds a pod's namespaces open.
pause=$(buildah from scratch)
buildah copy --quiet "$pause" "$root/bin/busybox" /sleep
buildah config --entrypoint '["/sleep", "inf"]' "$pause"
buildah commit --quiet --rm "$pause" "oci-archive:$root/pause.tar:localhost/pause:1"

install /dev/stdin "$root/sbin/init" <<'INIT'
#!/bin/sh
export PATH=/usr/local/bin:/usr/sbin:/usr/bin
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2
mkdir -p /etc/dropbear
dropbear -R -s
# A shell that waits also reaps orphans.
sleep infinity &
wait
INIT

mke2fs -q -t ext4 -d "$root" "$out/disk" 16G
rm -r "$root"
