"""A real admission webhook on loopback, for the scale writes of one namespace."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.builders import deployment
from tests.support.waiting import eventually
from trimtab.tools.sandbox.client import RequestError
from trimtab.tools.sandbox.ports import LOOPBACK


@contextmanager
def scale_webhook(cluster, namespace, *, hang):
    """Refuses every write, or hangs on it. Yields the (time, name) of each write that it has been asked about."""
    asked, ended = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["request"]
            if not request["dryRun"]:
                asked.append((time.monotonic(), request["name"]))
                ended.wait(None if hang else 0)
            response = {"uid": request["uid"], "allowed": False, "status": {"message": "not today"}}
            with suppress(OSError):
                self.send_response(200)
                self.end_headers()
                review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
                self.wfile.write(json.dumps(review).encode())

        def log_message(self, *_):
            pass

    def refuses(canary):
        try:
            cluster.api.patch(canary, {"spec": {"replicas": 2}}, "scale", dryRun="All")
        except RequestError as error:
            return "not today" in str(error)

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        server.socket = cluster.credentials.server_context().wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        configuration = cluster.api.create(_configuration(cluster, namespace, server.server_port))
        try:
            canary = cluster.api.create(deployment(namespace, "canary"))
            eventually(lambda: refuses(canary))
            yield asked
        finally:
            cluster.api.delete(configuration)
            ended.set()
            server.shutdown()


def _configuration(cluster, namespace, port):
    webhook = {
        "name": "scale.example.com",
        "clientConfig": {"url": f"https://{LOOPBACK}:{port}", "caBundle": cluster.credentials.ca_base64},
        "rules": [
            {"apiGroups": ["apps"], "apiVersions": ["*"], "operations": ["*"], "resources": ["deployments/scale"]}
        ],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
    }
    identity = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    return identity | {"metadata": {"name": namespace}, "webhooks": [webhook]}
