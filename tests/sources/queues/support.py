"""What the tests of every queue share."""

import asyncio
import re
import shlex
import ssl
import time
from contextlib import asynccontextmanager
from pathlib import Path

import trustme
import yaml
from pydantic.alias_generators import to_camel

from tests.sources.objects import events, key, ready_says, secret
from tests.support.builders import condition, no_windows, replicas
from tests.support.core import spec
from tests.support.waiting import consistently, eventually
from trimtab.api.connection import secret_keys_in
from trimtab.api.metric_source import BLOCKS, MetricSourceSpec
from trimtab.api.metrics import MetricSpec
from trimtab.api.pod import Pod, Requests
from trimtab.decide.busy_pods import workers_seen
from trimtab.decide.observation import Observation, Sample
from trimtab.decide.workers import pods_at_work
from trimtab.sources.interface import Measured, Setup, load
from trimtab.sources.replies import ReadError
from trimtab.tools.sandbox.ports import LOOPBACK

EXAMPLES = Path(__file__).parents[3] / "deploy/examples"
TARGET = {"type": "AverageValue", "averageValue": "10"}
USER, PASSWORD = "reader", "hunter2 /:@%41,=ä"
AUTHORITY = trustme.CA()
_SERVER, _CLIENT = AUTHORITY.issue_cert(LOOPBACK), AUTHORITY.issue_cert("trimtab")
SECRETS = {
    "user": f"{USER}\n".encode(),
    "password": f"{PASSWORD}\n".encode(),
    "wrong": b"hunter2-wrong",
    "binary": b"\xff",
    "ca": AUTHORITY.cert_pem.bytes(),
    "cert": _CLIENT.cert_chain_pems[0].bytes(),
    "key": _CLIENT.private_key_pem.bytes(),
}


# The fewest rights that the manual has ever asked of a Redis login. It must keep working.
FIRST_ACL = ["+ping", "+select", "+llen", "+xlen", "+exists", "+xinfo|groups", "+xrange"]


def documented_acl():
    """The rules in the manual's ACL SETUSER command."""
    manual = (EXAMPLES.parents[1] / "docs/reference/queues.md").read_text().replace("\\\n", " ")
    return shlex.split(re.search("ACL SETUSER trimtab on '>PASSWORD' (.*)", manual)[1])


def refs(**fields):
    """Each field as a reference to that key of SECRETS."""
    return {field: key("login", name) for field, name in fields.items()}


LOGIN = refs(username="user", password="password")
MUTUAL_TLS = refs(ca="ca", cert="cert", key="key")


def server_files(directory):
    """The paths of the authority, and of a server's certificate and key."""
    blobs = {"ca": AUTHORITY.cert_pem, "cert": _SERVER.cert_chain_pems[0], "key": _SERVER.private_key_pem}
    for name, blob in blobs.items():
        blob.write_to_path(directory / f"{name}.pem")
    return [str(directory / f"{name}.pem") for name in blobs]


def server_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _SERVER.configure_cert(context)
    return context


def source_spec(kind, **block):
    return {"type": kind, to_camel(BLOCKS[kind]): block}


def metric_spec(kind, source="queue", **fields):
    return {"type": kind, to_camel(BLOCKS[kind]): {"sourceRef": {"name": source}, "target": TARGET, **fields}}


def source_object(namespace, kind, name="queue", **block):
    metadata = {"namespace": namespace, "name": name}
    body = source_spec(kind, **block)
    return {"apiVersion": "trimtab.dev/v1alpha1", "kind": "MetricSource", "metadata": metadata, "spec": body}


class Reader:
    def __init__(self, kind, connection):
        self._kind, self._connection, self.check = kind, connection, connection.check
        self._known_queues = frozenset()

    async def measure(self, **fields):
        value = await self._connection.read(MetricSpec.model_validate(metric_spec(self._kind, **fields)).block)
        return value if isinstance(value, Measured) else Measured(value)

    async def workers(self, **fields):
        """As a decision makes them out, which remembers earlier readings."""
        sample = Sample(0, 0, workers=(await self.measure(**fields)).workers)
        seen = workers_seen(spec(metric_spec(self._kind, **fields)), Observation(1, [sample]), self._known_queues)
        self._known_queues = seen.known
        (workers,) = seen.workers
        return workers

    async def read(self, **fields):
        """The value, with its partitions if it has any."""
        measured = await self.measure(**fields)
        return (measured.value, measured.partitions) if measured.partitions else measured.value

    async def progress(self, **fields):
        return (await self.measure(**fields, startWithinSeconds=60)).progress

    async def finished(self, **fields):
        progress = await self.progress(**fields)
        return progress and sum(progress.finished.values())

    async def parts(self, **fields):
        """Those that are not 0."""
        return {name: count for name, count in (await self.measure(**fields)).parts if count}


@asynccontextmanager
async def connected(kind, secrets=None, timeout=60, **block):
    """A source's connection, with no cluster."""
    source, values = MetricSourceSpec.model_validate(source_spec(kind, **block)).block, SECRETS | (secrets or {})
    setup = Setup(timeout, {each: values[each.key] for each in secret_keys_in(source)})
    connection = (await load(kind))(source, setup)
    try:
        yield Reader(kind, connection)
    finally:
        await connection.close()


async def soon(read, expected):
    """As `eventually`, for a reading that lags or fails at first."""
    __tracebackhide__ = True
    deadline = time.monotonic() + 60
    while True:
        try:
            seen = await read()
        except ReadError as error:
            seen = error
        if seen == expected:
            return
        assert time.monotonic() < deadline, f"waited for {expected!r}; last saw {seen!r}"
        await asyncio.sleep(0.1)


async def at_work(reader, fleet):
    """The fleet's busy pods and its doubtful ones, as a decision would make them out."""
    pods = [Pod(name, Requests({}), ip=address) for name, address in fleet.addresses.items()]
    return pods_at_work(await reader.workers(**fleet.framework.queue), pods)


def exact_behavior():
    """No waits and no tolerance, so that a reading of a half-filled queue leaves no mark on the final count."""
    return {direction: rules | {"tolerance": "0"} for direction, rules in no_windows().items()}


class Example:
    """A queue's file in deploy/examples, applied with another address and with `exact_behavior`."""

    def __init__(self, api, namespace, file, login=None, **address):
        self._api, self._namespace = api, namespace
        (worker,), (source, scaler) = self._read("web.yaml"), self._read(file)
        self.kind = source["spec"]["type"]
        source["spec"][to_camel(BLOCKS[self.kind])] |= address
        scaler["spec"]["behavior"] = exact_behavior()
        if login:
            api.create(secret(namespace, source["metadata"]["name"], **login))
        self.worker, self.source, self.scaler = (
            api.apply(body, fieldValidation="Strict") for body in (worker, source, scaler)
        )

    def _read(self, file):
        bodies = list(yaml.safe_load_all((EXAMPLES / file).read_text()))
        for body in bodies:
            body["metadata"]["namespace"] = self._namespace
        return bodies

    def replicas(self):
        return replicas(self._api, self.worker)

    def reaches(self, count):
        __tracebackhide__ = True
        eventually(self.replicas, count)
        eventually(lambda: condition(self._api, self.scaler, "ScalingActive")["reason"], "ValidMetricFound")

    def says(self, words):
        """Wait until the metric's step of the decision has these words."""
        __tracebackhide__ = True
        eventually(
            lambda: self._api.get(self.scaler)["status"]["decision"]["steps"][0]["message"], lambda m: words in m
        )

    def holds(self, count, cause):
        __tracebackhide__ = True
        assert ready_says(self._api, self.scaler, cause)["reason"] == f"FailedGet{self.kind}Metric"
        consistently(self.replicas, count, seconds=2)

    def source_is(self, reason):
        __tracebackhide__ = True
        eventually(lambda: condition(self._api, self.source, "Ready")["reason"], reason)

    def assert_nothing_leaked(self, controller):
        seen = [self._api.get(self.source), self._api.get(self.scaler), events(self._api, self._namespace)]
        assert "hunter2" not in f"{seen}{controller.log}"
        assert "Traceback" not in controller.log
