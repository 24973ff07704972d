# Runs in the guest, and makes it a node. $1 is the kubelet's port. /etc/kubernetes has kubeconfig and ca.crt.
set -eu
export PATH=/usr/local/bin:/usr/sbin:/usr/bin

# The disk keeps its images from run to run, and nothing of the last cluster.
rm -rf /var/lib/kubelet /var/lib/cni /var/log/pods /var/log/containers
hostname localhost
echo '127.0.0.1 localhost' >/etc/hosts
echo 0123456789abcdef0123456789abcdef >/etc/machine-id
: >/etc/resolv.conf
mount --make-rshared /
mount -t cgroup2 none /sys/fs/cgroup
modprobe -a overlay br_netfilter
echo 1 >/proc/sys/net/ipv4/ip_forward
iptables -t nat -A POSTROUTING -s 10.244.0.0/24 ! -d 10.244.0.0/24 -j MASQUERADE

mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}
}]}
END
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
cni.bin_dir = "/usr/lib/cni"
stats_collect_period = 3600
END
cat >/etc/kubernetes/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: $1
authentication: {x509: {clientCAFile: /etc/kubernetes/ca.crt}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
localStorageCapacityIsolation: false # measuring disk use is slow here
clusterDNS: [10.96.0.10] # nothing answers there
END

# With half the weight of the pods, the node's own programs cannot starve them.
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/node
echo 20 >/sys/fs/cgroup/node/cpu.weight
echo $$ >/sys/fs/cgroup/node/cgroup.procs

start() { setsid "$@" </dev/null >"/var/log/$1.log" 2>&1 & }
start containerd
until ctr -n k8s.io images import /pause.tar; do sleep 1; done
start kubelet --kubeconfig=/etc/kubernetes/kubeconfig --config=/etc/kubernetes/kubelet.yaml --node-ip=10.0.2.15
start kube-proxy --kubeconfig=/etc/kubernetes/kubeconfig --conntrack-max-per-core=0
