"""Records the values that the real KEDA reads in each state of real servers.

KEDA_BINARIES=DIR KEDA_CRDS=DIR python -m tests.differential.keda.record_values [NAME...]
"""

import asyncio
import secrets
import sys
import time
from contextlib import aclosing
from functools import partial

from tests.differential.keda import values
from tests.differential.keda.record import cluster_with_keda
from tests.support.builders import condition, deployment
from tests.support.waiting import eventually
from trimtab.api.quantity import to_milli
from trimtab.tools.sandbox.client import RequestError

_STEADY_SECONDS = 3


def _answer(api, given):
    """As the HPA asks for it."""
    names = api.get(given).get("status", {}).get("externalMetricNames")
    if not names:
        return None
    path = f"/apis/external.metrics.k8s.io/v1beta1/namespaces/{given['metadata']['namespace']}/{names[0]}"
    try:
        (item,) = api.list(path, labelSelector=f"scaledobject.keda.sh/name={given['metadata']['name']}")
    except RequestError:
        return None
    return {"value": to_milli(item["value"]) / 1000, "active": condition(api, given, "Active")["status"] == "True"}


def _steady_answer(api, namespace, state):
    *others, given = (each | {"metadata": each["metadata"] | {"namespace": namespace}} for each in state.objects())
    name = given["metadata"]["name"] = given["spec"]["scaleTargetRef"]["name"] = f"web-{secrets.token_hex(4)}"
    made = [api.create(each) for each in (*others, deployment(namespace, name), given)]
    eventually(lambda: condition(api, made[-1], "Ready").get("status") in ("True", "False"), True)
    last, since = None, time.monotonic()
    while time.monotonic() < since + _STEADY_SECONDS:
        if (answer := _answer(api, made[-1])) != last:
            last, since = answer, time.monotonic()
        time.sleep(0.25)
    print(f"{state.name}: {last or condition(api, made[-1], 'Ready').get('message')}", flush=True)
    for each in reversed(made):
        path = api.path(each["apiVersion"], each["kind"], namespace, each["metadata"]["name"])
        api.delete(path)
        eventually(partial(api.answers, path), False)
    return last


async def _record(cluster, name):
    namespace, directory = cluster.create_namespace(name.replace("_", "-")), cluster.directory / name
    directory.mkdir()
    async with aclosing(values.states_of(name, values.Place(directory, lambda: (cluster.api, namespace)))) as states:
        return {
            each.name: await asyncio.to_thread(_steady_answer, cluster.api, namespace, each) async for each in states
        }


def main(names):
    with cluster_with_keda() as cluster:
        for name in names or values.NAMES:
            values.save(name, asyncio.run(_record(cluster, name)))


if __name__ == "__main__":
    main(sys.argv[1:])
