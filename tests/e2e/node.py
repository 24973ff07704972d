"""A cluster with one real node. The control plane runs on loopback, and the node in QEMU's software emulation.

The guest can reach nothing but the API server. `python -m tests.e2e.node` keeps such a cluster up until Ctrl-C.
"""

import hashlib
import shlex
import signal
import ssl
import subprocess
import threading
from collections import defaultdict, deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.servers.metrics import Metrics
from tests.servers.metrics_server import MetricsServer
from trimtab.tools.sandbox import binaries
from trimtab.tools.sandbox.client import RequestError
from trimtab.tools.sandbox.control_plane import ControlPlane
from trimtab.tools.sandbox.pod_watch import PodWatch
from trimtab.tools.sandbox.ports import LOOPBACK, free_port

GUEST = Path(__file__).parent / "guest"
# The API server dials the kubelet by the node's name, and so finds the port that QEMU forwards.
NODE = "/api/v1/nodes/localhost"
FORWARDED_API_SERVER = "10.0.2.100"
# In the control plane's folder. The kubelet lets in no client without them.
CLIENT_CERTIFICATE, CLIENT_KEY = "proxy-client-cert-file", "proxy-client-key-file"
# An archive's layers that the node has already are left out, since reading them there takes minutes.
LOAD_IMAGE = """
unpacked=$(mktemp -d)
trap 'rm -r "$unpacked"' EXIT
{ssh} ctr -n k8s.io content list --quiet | cut -d: -f2 | tar -xf "$1" -C "$unpacked" --exclude-from=-
tar -cC "$unpacked" . | {ssh} 'ctr -n k8s.io images import - && sync'
"""


class EmulatedCluster(ControlPlane):
    addresses_for_pods = (FORWARDED_API_SERVER, "10.96.0.1")
    flags_for_pods = (
        f"--advertise-address={FORWARDED_API_SERVER}",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--kubelet-preferred-address-types=Hostname",
        f"--kubelet-client-certificate={CLIENT_CERTIFICATE}",
        f"--kubelet-client-key={CLIENT_KEY}",
    )

    def __enter__(self):
        super().__enter__()
        with self._cleanup as cleanup:
            programs = self.programs["kube-apiserver"].parent
            self.start_controller_manager(
                ["*"],
                f"--root-ca-file={self.ca_file}",
                "--service-account-private-key-file=service-account-signing-key-file",
                "--node-monitor-grace-period=1h",
            )
            flags = [f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0"]
            self.spawn("kube-scheduler", [programs / "kube-scheduler", *flags])
            kubelet_port = free_port()
            self._start_node(_guest_files(programs), kubelet_port)
            metrics = Metrics(PodWatch(self.api))
            cleanup.enter_context(MetricsServer(self, metrics)).register("resource")
            cleanup.enter_context(UsageRelay(self, kubelet_port, metrics))
            self._cleanup = cleanup.pop_all()
        return self

    def _start_node(self, files, kubelet_port):
        ssh_port = free_port()
        network = [
            "user,model=virtio-net-pci,restrict=on",
            f"hostfwd=tcp:{LOOPBACK}:{ssh_port}-:22",
            f"hostfwd=tcp:{LOOPBACK}:{kubelet_port}-:{kubelet_port}",
            f"guestfwd=tcp:{FORWARDED_API_SERVER}:{self.port}-cmd:socat - TCP:{LOOPBACK}:{self.port}",
        ]
        machine = {
            "-accel": "tcg",
            "-cpu": "Nehalem",  # the oldest that numpy runs on
            "-m": "4G",
            "-kernel": files / "kernel",
            "-initrd": files / "initrd",
            # With norandmaps, QEMU can use again what it has translated of a program.
            "-append": "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off norandmaps",
            "-drive": f"file={files / 'disk'},format=raw,if=virtio,cache=unsafe",
            "-nic": ",".join(network),
            "-serial": "stdio",
            "-display": "none",
        }
        qemu = self.spawn("qemu", ["qemu-system-x86_64", "-nodefaults", *(x for pair in machine.items() for x in pair)])

        options = ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "LogLevel=error", "BatchMode=yes"]
        login = ["ssh", "-F", "none", "-i", str(files / "key"), "-p", str(ssh_port), *(f"-o{x}" for x in options)]
        self.ssh = self._write_script("ssh", f'exec {shlex.join(login)} root@{LOOPBACK} "$@"')
        self.load_image = self._write_script("load-image", LOAD_IMAGE.format(ssh=shlex.quote(str(self.ssh))))
        qemu.wait_until(lambda: subprocess.run([self.ssh, "true"], capture_output=True).returncode == 0, timeout=600)

        server = f"https://{FORWARDED_API_SERVER}:{self.port}"
        kubeconfig = yaml.safe_dump(self.credentials.kubeconfig(server, self.credentials.tokens["admin"], "default"))
        for command, text in (
            ("install -D /dev/stdin /etc/kubernetes/kubeconfig", kubeconfig),
            ("cat >/etc/kubernetes/ca.crt", self.credentials.ca_pem),
            (f"sh -s {kubelet_port}", (GUEST / "start.sh").read_text()),
        ):
            subprocess.run([self.ssh, command], input=text, text=True, check=True, timeout=600)
        # A node loses its taint when it is ready.
        qemu.wait_until(lambda: self.api.answers(NODE) and not self.api.get(NODE)["spec"].get("taints"), timeout=600)

    def _write_script(self, name, text):
        path = self.directory / name
        path.write_text(f"#!/bin/bash\nset -euo pipefail\n{text}\n")
        path.chmod(0o700)
        return path


def _guest_files(programs):
    build = GUEST / "build.sh"
    version = f"{binaries.KUBERNETES_VERSION}-{hashlib.sha256(build.read_bytes()).hexdigest()[:8]}"
    folder = binaries.cache_directory() / f"node-{version}"
    return binaries.installed("the emulated node", version, folder, [build, folder, programs])


class UsageRelay(threading.Thread):
    """Does the work of metrics-server: makes rates of the kubelet's CPU counters, for the metrics API to serve."""

    def __init__(self, plane, kubelet_port, metrics):
        super().__init__()
        self._api, self._metrics = plane.api, metrics
        # The kubelet signs its own certificate.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        tls.load_cert_chain(plane.directory / CLIENT_CERTIFICATE, plane.directory / CLIENT_KEY)
        self._kubelet = build_opener(ProxyHandler({}), HTTPSHandler(context=tls))
        self._url = f"https://{LOOPBACK}:{kubelet_port}/metrics/resource"
        self._counters = defaultdict(lambda: deque(maxlen=2))
        self._stopping = threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self.join()

    def run(self):
        while not self._stopping.wait(15):
            with suppress(RequestError, OSError):
                self._relay()

    def _relay(self):
        with self._kubelet.open(self._url, timeout=60) as reply:
            families = text_string_to_metric_families(reply.read().decode())
        usage, timing = defaultdict(dict), {}
        for sample in (each for family in families for each in family.samples):
            if sample.name != "container_cpu_usage_seconds_total":
                continue
            pod, container = (sample.labels["namespace"], sample.labels["pod"]), sample.labels["container"]
            last_two = self._counters[pod, container]
            if sample not in last_two:
                last_two.append(sample)
            if (window := sample.timestamp - last_two[0].timestamp) and (used := sample.value - last_two[0].value) >= 0:
                usage[pod][container] = {"cpu": f"{round(used / window * 1e9)}n"}
                timing[pod] = {"timestamp": datetime.fromtimestamp(sample.timestamp, UTC), "window": window}
        pods = self._api.list("/api/v1/pods")
        with self._metrics.lock:
            self._metrics.namespaces.clear()
            for pod in pods:
                if (key := (pod["metadata"]["namespace"], pod["metadata"]["name"])) in usage:
                    self._metrics.set_usage(pod, containers=usage[key], **timing[key])


if __name__ == "__main__":
    with EmulatedCluster() as cluster, suppress(KeyboardInterrupt):
        print(f"The node is ready. For a shell on it, run {cluster.ssh}. To test on it:")
        print(f"make e2e E2E_KUBECONFIG={cluster.kubeconfig} E2E_LOAD_IMAGE={cluster.load_image}", flush=True)
        signal.pause()
