"""What the fleet's pods look like: as small as can be, or as production makes them."""

from dataclasses import dataclass

from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL, ago, pod_status, rfc3339

TEMPLATE_HASH = "7d9c6b5f48"


@dataclass(frozen=True)
class Shape:
    # Millicores, by container.
    cpu_requests: dict[str, int]
    realistic: bool

    def labels(self, workload: str) -> dict[str, str]:
        labels = {WORKLOAD_LABEL: workload, "pod-template-hash": TEMPLATE_HASH}
        if self.realistic:
            labels |= {"app.kubernetes.io/instance": workload, "app.kubernetes.io/version": "4.18.2", "team": "shop"}
        return labels

    def annotations(self) -> dict[str, str]:
        return {"checksum/config": "5e" * 32, "prometheus.io/scrape": "true"} if self.realistic else {}

    def spec(self) -> Object:
        containers: list[Object] = [
            {"name": name, "image": name, "resources": {"requests": {"cpu": f"{cpu}m"}}}
            for name, cpu in self.cpu_requests.items()
        ]
        if self.realistic:
            containers[0] |= {
                "env": [{"name": f"SETTING_{index}", "value": f"value-of-setting-{index}"} for index in range(2)],
                "ports": [{"name": "http", "containerPort": 8080}],
                "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
            }
        return {"containers": containers}

    def running_status(self) -> Object:
        """Ready for an hour, so that no autoscaler sets the pod's CPU aside as that of a start-up."""
        started = ago(3600)
        status = pod_status("Running", True, started, started)
        if self.realistic:
            status["conditions"] += [
                {"type": kind, "status": "True", "lastTransitionTime": rfc3339(started)}
                for kind in ("Initialized", "ContainersReady", "PodScheduled")
            ]
            status["containerStatuses"] = [
                {
                    "name": name,
                    "image": name,
                    "imageID": f"sha256:{'ab' * 32}",
                    "containerID": f"containerd://{'cd' * 32}",
                    "ready": True,
                    "restartCount": 0,
                    "state": {"running": {"startedAt": rfc3339(started)}},
                }
                for name in self.cpu_requests
            ]
        return status


SMALL = Shape({"app": 500}, realistic=False)
# About 5 KB of JSON, as the API server returns it.
REALISTIC = Shape({"app": 400, "proxy": 100}, realistic=True)
