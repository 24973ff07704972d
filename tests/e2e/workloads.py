"""The workloads that are scaled. They are shell scripts, which start quickly even on an emulated node."""

from tests.e2e.user import WORK
from tests.support import builders

IMAGE = "localhost/trimtab-e2e:workloads"
IDLE = "trap exit TERM; sleep infinity & wait"
REDIS = "exec redis-server --save '' --protected-mode no --hz 1"
# A job lasts until the test pushes to the list `finish`. The shell acts on SIGTERM only after the command in hand.
WORKER = """
trap 'stopping=yes' TERM
redis() { redis-cli -h "$REDIS_SERVICE_HOST" "$@"; }
until [ "$stopping" ]; do
  job=$(redis XREADGROUP GROUP workers "$HOSTNAME" COUNT 1 BLOCK 10000 STREAMS jobs '>' | sed -n 2p)
  [ "$job" ] && redis BLPOP finish 0 && redis XACK jobs workers "$job" && redis RPUSH finished "$HOSTNAME"
done
exit 0
"""
ENCODER = 'redis-cli -h "$REDIS_SERVICE_HOST" LMOVE videos encoded LEFT RIGHT'


def pod_spec(script):
    """It meets the restricted Pod Security standard."""
    container = {
        "name": "app",
        "image": IMAGE,
        "imagePullPolicy": "Never",
        "command": ["sh", "-c", script],
        "resources": {"requests": {"cpu": "20m"}, "limits": {"cpu": "200m"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "containers": [container],
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "terminationGracePeriodSeconds": 1,
    }


def deployment(name, script=IDLE, replicas=1):
    made = builders.deployment(WORK, name, replicas)
    made["spec"]["template"]["spec"] = pod_spec(script)
    return made


def manifest(kind, name, api_version="trimtab.dev/v1alpha1", **spec):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def redis_metric(per_pod, **queue):
    target = {"type": "AverageValue", "averageValue": str(per_pod)}
    return {"type": "Redis", "redis": {"sourceRef": {"name": "redis"}, "target": target, **queue}}


def scale_down_after(seconds):
    return {"scaleDown": {"stabilizationWindowSeconds": seconds}}
