"""Starts the cluster, drives the load, and judges the outcome."""

import math
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from trimtab.api import crd
from trimtab.api.status import AutoscalerStatus
from trimtab.tools.demo import metrics
from trimtab.tools.demo.scenario import MIN_REPLICAS, WORKLOAD, Scenario
from trimtab.tools.demo.view import Moment, Recording, Screen, change_cells, change_table
from trimtab.tools.sandbox.client import Object, RequestError
from trimtab.tools.sandbox.control_plane import HPA_CONTROLLER, WORKLOAD_CONTROLLERS, ControlPlane
from trimtab.tools.sandbox.kubelet import Kubelet
from trimtab.tools.sandbox.pod_watch import PodWatch
from trimtab.tools.sandbox.ports import LOOPBACK
from trimtab.tools.sandbox.processes import Process, SandboxError, wait_for

# How long the load waits for a slow machine: at its peak for a scale-up, and at its end for a scale-down.
PATIENCE_SECONDS = 45.0
_FRAME_SECONDS = 0.25
# The demo itself needs only the first. The rest are for what the user tries in it.
_CONTROLLERS = (*WORKLOAD_CONTROLLERS, HPA_CONTROLLER, "job", "garbagecollector", "namespace", "resourcequota")


def run_demo(scenario: Scenario, *, stay: bool, bin_dir: Path | None) -> None:
    """Raise SandboxError unless the workload was scaled both up and down."""
    console = Console(highlight=False, markup=False, emoji=False)
    cluster = ControlPlane(bin_dir)
    console.print("Starting etcd and kube-apiserver on loopback...")
    with (
        cluster,
        PodWatch(cluster.api) as pods,
        Kubelet(cluster.api, pods) as kubelet,
        metrics.EvenLoad(cluster, pods, scenario.load_at(0)) as load,
    ):
        demo = _Demo(cluster, kubelet, load, scenario, console, stay)
        try:
            demo.play()
        except KeyboardInterrupt:
            if not (stay and demo.recording.scaled_down):
                raise
        outcome = demo.outcome()
    console.print(f"{outcome} The cluster is gone.", soft_wrap=True)


class _Demo:
    def __init__(
        self,
        cluster: ControlPlane,
        kubelet: Kubelet,
        load: metrics.EvenLoad,
        scenario: Scenario,
        console: Console,
        stay: bool,
    ) -> None:
        self._cluster = cluster
        self._load = load
        self._scenario = scenario
        self._console = console
        self._stay = stay
        self.recording = Recording(scenario.duration)

        console.print("Starting the workload controllers and Trimtab...")
        cluster.install_crds(crd.definitions())
        load.register_group(metrics.GROUP, [metrics.VERSION])
        cluster.start_controller_manager(_CONTROLLERS)
        kubelet.manage_all()
        self._deployment = cluster.api.create(scenario.deployment())
        self._controller = _start_trimtab(cluster)
        wait_for("the first pods", lambda: self._observe(0, 0).ready == MIN_REPLICAS)
        kubelet.manage_all(scenario.startup_seconds)
        self._autoscaler = cluster.api.create(scenario.autoscaler())
        self._hints = [
            f"{shlex.quote(str(_write_kubectl(cluster)))} get autoscalers,deployments,pods",
            f"export KUBECONFIG={shlex.quote(str(cluster.kubeconfig))}",
        ]

    def play(self) -> None:
        console = self._console
        live = Live(console=console, screen=True, auto_refresh=False) if console.is_interactive else None
        if not live:
            console.print("To look around, from another terminal:", *self._hints, sep="\n  ", soft_wrap=True)
            console.print(f"The load on Deployment/{WORKLOAD} now rises and falls. {self._ending(0)}.", soft_wrap=True)
        try:
            with live or nullcontext():
                for elapsed, position in self._clock():
                    for process in self._cluster.processes:
                        process.check_running()
                    load = self._load.cores = self._scenario.load_at(position)
                    changes = self.recording.add(self._observe(elapsed, load), self._status())
                    if live:
                        live.update(Screen(self.recording, self._ending(position), self._hints), refresh=True)
                    else:
                        for change in changes:
                            console.print(Text(" ").join(change_cells(change)), soft_wrap=True)
        finally:
            if live:
                console.print(change_table(self.recording.changes))

    def outcome(self) -> str:
        seen = self.recording
        if seen.scaled_up and seen.scaled_down:
            return f"Trimtab scaled {WORKLOAD} up to {seen.most_replicas} replicas and down again."
        raise SandboxError(
            f"{WORKLOAD} was never scaled {'down' if seen.scaled_up else 'up'}.\n"
            f"The latest decision: {seen.status.decision.summary if seen.status.decision else 'none'}\n"
            f"The end of the controller's log:\n{self._controller.log_tail()}"
        )

    def _clock(self) -> Iterator[tuple[float, float]]:
        """Yield the seconds since the start, and the position in the wave, once a frame."""
        started, held = time.monotonic(), 0.0
        while True:
            elapsed = time.monotonic() - started
            held = min(PATIENCE_SECONDS, max(held, elapsed - self._furthest_position()))
            yield elapsed, elapsed - held
            if not self._stay and elapsed - held > self._scenario.duration + _FRAME_SECONDS:
                return
            time.sleep(_FRAME_SECONDS)

    def _furthest_position(self) -> float:
        """The wave waits at its peak for a scale-up, and at its end for a scale-down."""
        if not self.recording.scaled_up:
            return self._scenario.peak_ends
        return math.inf if self.recording.scaled_down else self._scenario.duration

    def _ending(self, position: float) -> str:
        if self._stay:
            return "Ctrl-C ends the demo"
        return f"{max(0, self._scenario.duration - position):.0f} s left, or press Ctrl-C"

    def _observe(self, seconds: float, load: float) -> Moment:
        deployment = self._read(self._deployment)
        replicas = deployment.get("spec", {}).get("replicas", 0)
        return Moment(seconds, load, replicas, deployment.get("status", {}).get("readyReplicas", 0))

    def _status(self) -> AutoscalerStatus:
        return AutoscalerStatus.model_validate(self._read(self._autoscaler).get("status", {}))

    def _read(self, target: Object) -> Object:
        try:
            return self._cluster.api.get(target)
        except RequestError as error:
            if error.status != 404:
                raise
            return {}  # the cluster is the user's to play with


def _start_trimtab(cluster: ControlPlane) -> Process:
    command = [sys.executable, "-m", "trimtab", "run", f"--http-address={LOOPBACK}:0", "--job-namespaces=*"]
    kubeconfig = cluster.write_kubeconfig(cluster.credentials.tokens["trimtab"])
    trimtab = cluster.spawn("trimtab", command, {"KUBECONFIG": str(kubeconfig)})
    trimtab.wait_until(lambda: cluster.api.answers("/apis/coordination.k8s.io/v1/namespaces/default/leases/trimtab"))
    return trimtab


def _write_kubectl(cluster: ControlPlane) -> Path:
    """A kubectl for this cluster that keeps its cache out of the user's home."""
    settings = {"KUBECONFIG": cluster.kubeconfig, "KUBECACHEDIR": cluster.directory / "kubectl-cache"}
    command = ["env", *(f"{name}={value}" for name, value in settings.items()), str(cluster.programs["kubectl"])]
    path = cluster.directory / "kubectl"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o700)
    return path
