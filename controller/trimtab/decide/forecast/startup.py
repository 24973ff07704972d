"""How far to look ahead: as long as the workload's pods take to start."""

from collections.abc import Sequence
from heapq import nlargest
from statistics import median_high

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.pod import Pod
from trimtab.decide.forecast.outlook import Lead
from trimtab.decide.pod_health import is_serving

_USUAL_STARTUP = 180
# The newest pods run the present image.
_PODS_MEASURED = 9
# Kubernetes records only when readiness last changed. A pod that seems to have taken longer has lost it in between.
_LONGEST = 900.0


def startup_of(pods: Sequence[Pod]) -> float | None:
    """The usual seconds from a pod's creation until it is ready, if any pod shows them."""
    starts = [
        (pod.created_at, seconds)
        for pod in pods
        if pod.created_at is not None and is_serving(pod) and not (pod.restarted or pod.terminating)
        if 0 <= (seconds := pod.ready_changed_at - pod.created_at) <= _LONGEST
    ]
    return median_high(seconds for _, seconds in nlargest(_PODS_MEASURED, starts)) if starts else None


def lead_for(spec: AutoscalerSpec, startup: float | None) -> Lead:
    assert spec.forecast
    if spec.forecast.lead_seconds:
        return Lead(spec.forecast.lead_seconds)
    if startup is None:
        seconds, origin = _USUAL_STARTUP, f"{_USUAL_STARTUP} s, as no pod shows how long a start takes"
    else:
        seconds, origin = max(round(startup), 1), f"the {startup:.0f} s that the newest pods took to start"
    window = spec.up.window
    return Lead(seconds + window, f"{origin}, plus the {window} s scale-up window" if window else origin)
