"""Records what the real KEDA and the real HPA do in each situation.

    KEDA_BINARIES=DIR KEDA_CRDS=DIR python -m tests.differential.keda.record [NAME...]

With no names, it records the situations that are new or have changed. They run side by side and in real time on one
control plane, which takes about 10 minutes for all.
"""

import asyncio
import base64
import json
import math
import os
import ssl
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import aiohttp
import redis.asyncio
import trustme
import yaml
from aiohttp import web

from tests.differential.keda import recording
from tests.differential.keda.situations import SITUATIONS
from tests.differential.keda.world import NAME, Delete, Run
from tests.servers.cluster import Cluster
from tests.servers.redis import RedisServer
from tests.support.builders import pod
from trimtab.tools.sandbox.control_plane import HPA_CONTROLLER
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import wait_for

_AGGREGATION = (
    "--requestheader-client-ca-file=ca.crt",
    "--requestheader-username-headers=X-Remote-User",
    "--requestheader-group-headers=X-Remote-Group",
)
_UNTHROTTLED = ("--kube-api-qps=1000", "--kube-api-burst=2000")
_STARTS_PER_SECOND = 4
_TICK = 0.25
# The HPA and KEDA look at pods only for these, and pods would be most of a recording's cost.
_NEED_PODS = ("'Value'", "'cpu'", "'memory'", "accurate", "eager")


def start_keda(cluster, binaries, crds):
    """The adapter's /metrics listens on every interface unless the build was changed to keep it to loopback."""
    cluster.install_crds(yaml.safe_load(path.read_text()) for path in sorted(crds.glob("*.yaml")))
    certificates, authority = cluster.directory / "keda", trustme.CA()
    certificates.mkdir()
    issued = authority.issue_cert(LOOPBACK, "sandbox-metrics.default.svc")
    authority.cert_pem.write_to_path(certificates / "ca.crt")
    issued.cert_chain_pems[0].write_to_path(certificates / "tls.crt")
    issued.private_key_pem.write_to_path(certificates / "tls.key")
    cluster.create_namespace("keda")
    grpc, port, kubeconfig = f"{LOOPBACK}:{free_port()}", free_port(), cluster.kubeconfig
    env = {"KUBECONFIG": str(kubeconfig), "WATCH_NAMESPACE": "", "KEDA_SCALEDJOB_CTRL_MAX_RECONCILES": "5"}
    env |= {"POD_NAMESPACE": "keda", "KEDA_CLUSTER_OBJECT_NAMESPACE": "keda", "AWS_EC2_METADATA_DISABLED": "true"}
    shared = [f"--cert-dir={certificates}", *_UNTHROTTLED]
    flags = [f"--metrics-service-bind-address={grpc}", "--metrics-bind-address=0", "--health-probe-bind-address=0"]
    operator = cluster.spawn("keda-operator", [binaries / "operator", *shared, *flags], env)
    operator.wait_until(lambda: "Starting workers" in operator.log)
    flags = [
        f"--metrics-service-address={grpc}",
        f"--bind-address={LOOPBACK}",
        f"--secure-port={port}",
        f"--port={free_port()}",
        f"--tls-cert-file={certificates / 'tls.crt'}",
        f"--tls-private-key-file={certificates / 'tls.key'}",
        *(f"--{use}-kubeconfig={kubeconfig}" for use in ("authentication", "authorization", "lister")),
    ]
    adapter = cluster.spawn("keda-adapter", [binaries / "adapter", *shared, *flags], env)
    adapter.wait_until(lambda: "Serving securely" in adapter.log)
    bundle = base64.b64encode(authority.cert_pem.bytes()).decode()
    service = "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.external.metrics.k8s.io"
    cluster.api.patch(service, {"spec": {"service": {"port": port}, "caBundle": bundle}})
    wait_for("KEDA's adapter", lambda: cluster.api.answers("/apis/external.metrics.k8s.io/v1beta1"))


@contextmanager
def cluster_with_keda():
    binaries, crds = Path(os.environ["KEDA_BINARIES"]), Path(os.environ["KEDA_CRDS"])
    with Cluster(api_server_flags=_AGGREGATION, crds=False) as cluster:
        start_keda(cluster, binaries, crds)
        yield cluster


class Stage:
    """What the situations share: the API server, and the sources that KEDA asks."""

    def __init__(self, cluster, redis_port):
        self.cluster, self.runs, self._port = cluster, {}, free_port()
        self._starts, self._lengths = {}, {}
        self.url, self.redis_address = f"http://{LOOPBACK}:{self._port}", f"{LOOPBACK}:{redis_port}"
        self.redis = redis.asyncio.Redis(host=LOOPBACK, port=redis_port)

    async def record(self, situations):
        app = web.Application()
        app.router.add_get("/{namespace}/{source}{prometheus:(/api/v1/query)?}", self._answer)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, LOOPBACK, self._port).start()
        self._session = aiohttp.ClientSession(
            self.cluster.url,
            connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cadata=self.cluster.credentials.ca_pem)),
            headers={"Authorization": f"Bearer {self.cluster.credentials.tokens['admin']}"},
            timeout=aiohttp.ClientTimeout(),
        )
        async with self._session, asyncio.TaskGroup() as tasks:
            watches = [tasks.create_task(self._watch(kind)) for kind in ("deployments", "statefulsets", "jobs")]
            runs, first = [], time.time() + 5
            for index, situation in enumerate(sorted(situations, key=lambda each: -each.seconds)):
                run = self.runs[f"s{index}"] = Run(
                    situation, f"s{index}", with_pods=any(word in repr(situation.spec) for word in _NEED_PODS)
                )
                start = first + index / _STARTS_PER_SECOND
                if any(each["type"] == "cron" for each in situation.spec["triggers"]):
                    # Just after a whole minute, so that a window opens shortly before a poll.
                    start = math.ceil(start / 60) * 60 + 2 + index % 3
                runs.append(tasks.create_task(self._record(run, start)))
            await asyncio.wait(runs)
            for watch in watches:
                watch.cancel()
        await runner.cleanup()

    async def _record(self, run, start):
        situation = run.situation
        await asyncio.sleep(start - 3 - time.time())
        await self._carry_out(run, run.prepare(self.redis_address))
        await asyncio.sleep(start - time.time())
        self._starts[run] = time.time()
        manifest = situation.manifest(run.namespace, start, self.url, self.redis_address)
        await self.send("POST", run.path.rpartition("/")[0], manifest)
        while self._now(run) < situation.seconds:
            await self._carry_out(run, run.step(self._now(run)))
            await asyncio.sleep(_TICK)
        conditions = None
        if Delete() not in situation.events.values():
            conditions = (await self.send("DELETE", run.path))["status"]["conditions"]
        recording.save(situation, run.result(conditions))

    def _now(self, run):
        return time.time() - self._starts[run] if run in self._starts else 0

    async def _carry_out(self, run, requests):
        for request in requests:
            await self.send(*request)
        if run.situation.inputs.keys() & {"cpu", "memory"}:
            with self.cluster.metrics.lock:
                self.cluster.metrics.clear(run.namespace)
                for name, usage in run.usage(self._now(run)).items():
                    self.cluster.metrics.set_usage(pod(run.namespace, name, NAME), **usage)
        for source in (each["metadata"]["input"] for each in run.situation.spec["triggers"] if each["type"] == "redis"):
            key, length = f"{run.namespace}/{source}", run.value(source, self._now(run))
            if self._lengths.get(key) != length:
                self._lengths[key], change = length, self.redis.pipeline().delete(key)
                await (change.rpush(key, *["item"] * length) if length else change).execute()

    async def send(self, method, path, body=None):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        async with self._session.request(method, path, json=body, headers=headers) as reply:
            # KEDA may have deleted a Job in the meantime.
            assert reply.ok or (reply.status == 404 and "/jobs/" in path), await reply.text()
            return await reply.json()

    async def _watch(self, kind):
        group = "batch" if kind == "jobs" else "apps"
        async with self._session.get(f"/apis/{group}/v1/{kind}?watch=1&resourceVersion=0&timeoutSeconds=3600") as reply:
            async for line in reply.content:
                event = json.loads(line)
                run = self.runs[event["object"]["metadata"]["namespace"]]
                run.saw(event["object"], self._now(run), is_gone=event["type"] == "DELETED")
        raise AssertionError(f"the watch of {kind} ended")

    async def _answer(self, request):
        run, source = self.runs[request.match_info["namespace"]], request.match_info["source"]
        status, body = await run.answer(source, lambda: self._now(run), prometheus=request.match_info["prometheus"])
        return web.json_response(body, status=status)


def main(names):
    situations = [SITUATIONS[name] for name in names] or recording.outdated()
    with cluster_with_keda() as cluster, RedisServer(cluster.directory) as server:
        flags = (*_UNTHROTTLED, "--concurrent-horizontal-pod-autoscaler-syncs=32")
        cluster.start_controller_manager([HPA_CONTROLLER, "garbagecollector"], *flags)
        print(f"Recording {len(situations)} situations; the logs are in {cluster.directory}", flush=True)
        asyncio.run(Stage(cluster, server.port).record(situations))


if __name__ == "__main__":
    main(sys.argv[1:])
