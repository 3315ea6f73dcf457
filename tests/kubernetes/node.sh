#!/bin/bash
# The first process of a node, in its own namespaces and its own folder: node.sh NAME ADDRESS ROUTER
set -eu
name=$1 address=$2 router=$3

mount --make-rprivate /
mount --make-rshared /
echo "$name" > /proc/sys/kernel/hostname
mkdir -p var/lib var/log settings
mount -t tmpfs tmpfs /run
mount --bind var/lib /var/lib
mount --bind var/log /var/log
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for controller in $CONTROLLERS; do
  options=$controller
  [ "$controller" = systemd ] && options=none,name=systemd
  mount --mkdir -t cgroup -o "$options" cgroup "/sys/fs/cgroup/$controller"
done

# No namespace holds these, so the node gets copies to change.
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} \
  kernel/keys/root_max{keys,bytes} net/netfilter/nf_conntrack_max; do
  if [ -e "/proc/sys/$setting" ]; then
    cat "/proc/sys/$setting" > "settings/${setting##*/}"
    mount --bind "settings/${setting##*/}" "/proc/sys/$setting"
  fi
done

echo "Waiting for a cable"
until ip link set eth0 up 2> /dev/null; do sleep 0.1; done
ip link set lo up
ip address add "$address/24" dev eth0
ip route add default via "$router"
echo 1 > /proc/sys/net/ipv4/ip_forward
echo 1 > /proc/sys/net/bridge/bridge-nf-call-iptables

containerd --config containerd.toml &>> containerd.log &
until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done
kube-proxy --config kube-proxy.yaml --hostname-override "$name" &>> kube-proxy.log &
kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip "$address" &>> kubelet.log &
wait
