"""Real etcd, kube-apiserver and kube-controller-manager, on loopback and closed to the machine's other users."""

import base64
import itertools
import secrets
import ssl
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import trustme
import yaml

from trimtab.tools.sandbox.binaries import PACKAGES, binary, is_at_least
from trimtab.tools.sandbox.client import Api, Object, RequestError
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process, wait_for

# All are administrators. They are separate so that request logs tell them apart.
USERS = ("admin", "controller-manager", "trimtab")
WORKLOAD_CONTROLLERS = ("deployment", "replicaset", "statefulset", "replicationcontroller")
HPA_CONTROLLER = "horizontalpodautoscaling"
_FEATURE_GATES = "--feature-gates=HPAScaleToZero=true" + (
    ",HPAConfigurableTolerance=true" if is_at_least(1, 33) else ""
)
# etcd has no login, so it listens on files in the sandbox's folder, which only its owner can enter. The names are
# relative to that folder, where every program runs, and must look like a host and a port.
ETCD_SOCKET, _ETCD_PEER_SOCKET = "localhost:2379", "localhost:2380"


class Authority:
    """Issues the certificates and tokens of one control plane."""

    def __init__(self) -> None:
        self._authority = trustme.CA(organization_name="Trimtab sandbox")
        self.ca_pem = self._authority.cert_pem.bytes().decode()
        self.ca_base64 = base64.b64encode(self.ca_pem.encode()).decode()
        self.tokens = {user: secrets.token_hex(24) for user in USERS}

    def server_context(self, *names: str) -> ssl.SSLContext:
        """TLS for a loopback server, such as a proxy, that every kubeconfig of this control plane trusts."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._authority.issue_cert(LOOPBACK, "localhost", *names).configure_cert(context)
        return context

    def extension_server_context(self, name: str) -> ssl.SSLContext:
        """TLS for a server behind the aggregation layer. It lets in no client but the API server."""
        context = self.server_context(name)
        context.verify_mode = ssl.CERT_REQUIRED
        self._authority.configure_trust(context)
        return context

    def write_api_server_files(self, directory: Path, *names: str) -> list[str]:
        """Write what kube-apiserver needs, and return the flags that name it."""
        serving = self._authority.issue_cert(LOOPBACK, "localhost", *names)
        aggregator = self._authority.issue_cert("aggregator", common_name="kube-apiserver")
        signing_key = self._authority.issue_cert("service-accounts").private_key_pem.bytes()
        users = "".join(f"{token},{user},{user},system:masters\n" for user, token in self.tokens.items())
        files = {
            "tls-cert-file": serving.cert_chain_pems[0].bytes(),
            "tls-private-key-file": serving.private_key_pem.bytes(),
            "proxy-client-cert-file": aggregator.cert_chain_pems[0].bytes(),
            "proxy-client-key-file": aggregator.private_key_pem.bytes(),
            "service-account-key-file": signing_key,
            "service-account-signing-key-file": signing_key,
            "token-auth-file": users.encode(),
        }
        for flag, content in files.items():
            (directory / flag).write_bytes(content)
        return [f"--{flag}={directory / flag}" for flag in files]

    def kubeconfig(self, server: str, token: str, namespace: str) -> Object:
        name = "trimtab-sandbox"
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": {"server": server, "certificate-authority-data": self.ca_base64}}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": namespace}}],
            "current-context": name,
        }


class ControlPlane:
    """Entering starts etcd and the API server. Leaving ends all that was started here, and deletes `directory`."""

    directory: Path
    kubeconfig: Path
    ca_file: Path
    etcd: Process
    api_server: Process
    # A control plane with a real node replaces these two: its pods need a token, and a way to the API server.
    addresses_for_pods: Sequence[str] = ()
    flags_for_pods: Sequence[str] = (
        f"--advertise-address={LOOPBACK}",
        "--endpoint-reconciler-type=none",
        # Even an APIService that names an ordinary Service is then dialled on loopback.
        "--service-cluster-ip-range=127.96.0.0/16",
        "--disable-admission-plugins=ServiceAccount",
    )

    def __init__(self, bin_dir: Path | None = None, api_server_flags: Sequence[str] = ()) -> None:
        self.programs = {program: binary(program, bin_dir) for program in PACKAGES}
        self.credentials = Authority()
        self.port = free_port()
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.api = self.client(self.credentials.tokens["admin"])
        self.processes: list[Process] = []
        self._api_server_flags = api_server_flags
        self._serial = itertools.count(1)
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with self._cleanup as cleanup:
            self.directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="trimtab-")))
            cleanup.callback(self.api.close)
            self.ca_file = self.directory / "ca.crt"
            self.ca_file.write_text(self.credentials.ca_pem)
            self.kubeconfig = self.write_kubeconfig().rename(self.directory / "kubeconfig")
            self._credential_flags = self.credentials.write_api_server_files(self.directory, *self.addresses_for_pods)
            self.start_etcd()
            self.start_api_server()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def spawn(self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Process:
        return self.adopt(Process(command, self.new_file(name, ".log"), env))

    def adopt(self, process: Process) -> Process:
        """End this process with the control plane, at the latest."""
        self.processes.append(process)
        return self._cleanup.enter_context(process)

    def new_file(self, name: str, suffix: str = "") -> Path:
        return self.directory / f"{name}-{next(self._serial)}{suffix}"

    def start_etcd(self) -> None:
        flags = [
            f"--data-dir={self.directory / 'etcd'}",
            f"--listen-client-urls=unix://{ETCD_SOCKET}",
            f"--advertise-client-urls=unix://{ETCD_SOCKET}",
            f"--listen-peer-urls=unix://{_ETCD_PEER_SOCKET}",
            f"--initial-advertise-peer-urls=unix://{_ETCD_PEER_SOCKET}",
            f"--initial-cluster=default=unix://{_ETCD_PEER_SOCKET}",
            f"--quota-backend-bytes={8 << 30}",
            "--unsafe-no-fsync",
        ]
        self.etcd = self.spawn("etcd", [self.programs["etcd"], *flags])

    def start_api_server(self) -> None:
        """Start the API server. If it has run before, it keeps its port and data."""
        flags = [
            f"--etcd-servers=unix://{ETCD_SOCKET}",
            f"--bind-address={LOOPBACK}",
            f"--secure-port={self.port}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={self.url}",
            "--profiling=false",
            _FEATURE_GATES,
            *self.flags_for_pods,
            *self._credential_flags,
            *self._api_server_flags,
        ]
        self.api_server = self.spawn("kube-apiserver", [self.programs["kube-apiserver"], *flags])

        def ready() -> bool:
            self.etcd.check_running()
            return self.api.answers("/readyz") and self.api.answers("/api/v1/namespaces/default")

        self.api_server.wait_until(ready)

    def start_controller_manager(self, controllers: Iterable[str] = WORKLOAD_CONTROLLERS, *flags: str) -> Process:
        """Start a kube-controller-manager with only these controllers. Several can run side by side."""
        kubeconfig = self.write_kubeconfig(token=self.credentials.tokens["controller-manager"])
        fixed = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--secure-port=0", _FEATURE_GATES]
        program = self.programs["kube-controller-manager"]
        manager = self.spawn(program.name, [program, f"--controllers={','.join(controllers)}", *fixed, *flags])
        manager.wait_until(lambda: "Caches are synced" in manager.log)
        return manager

    def client(self, token: str) -> Api:
        return Api(self.url, token, self.credentials.ca_pem)

    def write_kubeconfig(self, token: str | None = None, namespace: str = "default", server: str | None = None) -> Path:
        path = self.new_file("kubeconfig")
        config = self.credentials.kubeconfig(server or self.url, token or self.credentials.tokens["admin"], namespace)
        path.touch(mode=0o600)
        path.write_text(yaml.safe_dump(config))
        return path

    def install_crds(self, definitions: Iterable[Object]) -> None:
        """Apply CustomResourceDefinitions, and wait until their kinds are served."""
        for definition in definitions:
            self.api.apply(definition)
            self._wait_until_served(definition["spec"])

    def _wait_until_served(self, spec: Object) -> None:
        version = next(version["name"] for version in spec["versions"] if version["served"])

        def served() -> bool:
            try:
                return self.api.answers(self.api.path(f"{spec['group']}/{version}", spec["names"]["kind"]))
            except RequestError:
                return False

        wait_for(f"the API server to serve {spec['names']['plural']}", served)
