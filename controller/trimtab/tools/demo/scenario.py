"""The demo's workload, its Autoscaler and its load. Every delay is a share of the duration."""

import math
from dataclasses import dataclass

from trimtab.api import API_VERSION
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.pods import WORKLOAD_LABEL, container

NAMESPACE = "default"
WORKLOAD = "web"
MIN_REPLICAS, MAX_REPLICAS = 2, 12
POD_REQUEST_CORES = 0.5
TARGET_UTILIZATION = 60
QUIET_CORES, PEAK_CORES = 0.5, 2.9
_METADATA = {"namespace": NAMESPACE, "name": WORKLOAD}

# Shares of the duration.
_RISE = (0.05, 0.30)
_FALL = (0.45, 0.72)


@dataclass(frozen=True)
class Scenario:
    duration: float

    @property
    def startup_seconds(self) -> float:
        return self.duration * 0.03

    @property
    def peak_ends(self) -> float:
        return self.duration * _FALL[0]

    def load_at(self, seconds: float) -> float:
        """The cores that all pods use together. The wave repeats."""
        share = seconds / self.duration % 1
        return QUIET_CORES + (PEAK_CORES - QUIET_CORES) * (_ramp(share, *_RISE) - _ramp(share, *_FALL))

    def deployment(self) -> Object:
        labels = {WORKLOAD_LABEL: WORKLOAD}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container(cpu=str(POD_REQUEST_CORES))]}}
        spec = {"replicas": MIN_REPLICAS, "selector": {"matchLabels": labels}, "template": template}
        return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": _METADATA, "spec": spec}

    def autoscaler(self) -> Object:
        scale_down = {
            "stabilizationWindowSeconds": math.ceil(self.duration * 0.12),
            "policies": [{"type": "Pods", "value": 3, "periodSeconds": math.ceil(self.duration * 0.06)}],
        }
        target = {"type": "Utilization", "averageUtilization": TARGET_UTILIZATION}
        spec = {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": WORKLOAD},
            "minReplicas": MIN_REPLICAS,
            "maxReplicas": MAX_REPLICAS,
            "syncPeriodSeconds": min(5, math.ceil(self.duration * 0.02)),
            "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
            "behavior": {"scaleDown": scale_down},
        }
        return {"apiVersion": API_VERSION, "kind": "Autoscaler", "metadata": _METADATA, "spec": spec}


def _ramp(position: float, start: float, end: float) -> float:
    """0 up to `start`, 1 from `end` on, and a smooth curve between."""
    progress = min(1, max(0, (position - start) / (end - start)))
    return (1 - math.cos(math.pi * progress)) / 2
