"""What lets many tests take turns on one cluster."""

import secrets
from contextlib import contextmanager, suppress

from tests.servers.controller import Controller
from trimtab.tools.sandbox.client import RequestError

# Owners come before what they own, so that nothing is made again.
_SWEPT_KINDS = [
    ("trimtab.dev/v1alpha1", "Autoscaler"),
    ("trimtab.dev/v1alpha1", "JobScaler"),
    ("trimtab.dev/v1alpha1", "MetricSource"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "ReplicaSet"),
    ("v1", "ReplicationController"),
    ("batch/v1", "Job"),
    ("v1", "Pod"),
]


@contextmanager
def fresh_namespace(cluster):
    """A new namespace, emptied afterwards of all that a later test's controller would act on."""
    name = cluster.create_namespace(f"test-{secrets.token_hex(4)}")
    try:
        yield name
    finally:
        cluster.kubelet.release(name)
        cluster.metrics.clear(name)
        cluster.metrics.clear(None)
        for api_version, kind in _SWEPT_KINDS:
            with suppress(RequestError):  # the kind is not installed, or a private API server was left stopped
                cluster.api.delete(cluster.api.path(api_version, kind, name))


class SharedController:
    """One controller that lasts for as long as consecutive tests ask for it."""

    def __init__(self):
        self._controller = None

    def get(self, cluster):
        if not (self._controller and self._controller.running):
            # A Lease of its own, so that it never waits for a predecessor's to expire.
            home = cluster.create_namespace(f"controller-{secrets.token_hex(4)}")
            self._controller = Controller(cluster, "--sync-period", "1", lease_namespace=home)
        return self._controller

    def stop(self):
        if self._controller:
            self._controller.kill()
            self._controller = None
