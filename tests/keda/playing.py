"""The marks that KEDA leaves in the simulated world."""

from tests.simulation.api_server import timestamp
from tests.support.builders import deployment

HELD = {"finalizers": ["finalizer.keda.sh"]}


def with_metadata(body, **fields):
    return body | {"metadata": body["metadata"] | fields}


def scaler_of(world, given):
    kind = "JobScaler" if given["kind"] == "ScaledJob" else "Autoscaler"
    return world.server.objects[kind].get((given["metadata"]["namespace"], given["metadata"]["name"]))


def operator(watches="", replicas=1):
    container = {"name": "operator", "image": "keda", "env": [{"name": "WATCH_NAMESPACE", "value": watches}]}
    body = deployment("keda", "keda-operator", replicas)
    body["spec"]["template"]["spec"]["containers"] = [container]
    return with_metadata(body, labels={"app": "keda-operator"})


class KedasLease:
    """It is renewed while `is_held`."""

    def __init__(self, world):
        world.add_namespace("keda")
        self._world, self.is_held = world, True
        spec = {"holderIdentity": "keda-operator-0", "leaseDurationSeconds": 15}
        self._lease = world.api.create(
            {"kind": "Lease", "metadata": {"namespace": "keda", "name": "operator.keda.sh"}, "spec": spec}
        )
        self._renew()

    def _renew(self):
        if self.is_held:
            self._world.api.patch(self._lease, {"spec": {"renewTime": timestamp(int(self._world.clock()))}})
        self._world.loop.later(2, self._renew)
