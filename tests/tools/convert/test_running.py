"""What convert prints, applied and run against a real server."""

import redis

from tests.servers.redis import RedisServer
from tests.support.waiting import eventually
from tests.tools.convert.converting import Converted, from_secret, holder, scaled_object, trigger, workload


def test_a_converted_trigger_finds_its_address_in_a_secret_and_its_login_in_the_new_one(
    cluster, api, namespace, controller, tmp_path
):
    with RedisServer(tmp_path, "--requirepass", "hunter2") as server:
        with redis.Redis(server.host, server.port, password="hunter2") as client:
            client.rpush("jobs", *range(15))
        web = workload({"env": [from_secret("ADDRESS", "cache", "address")]})
        given = scaled_object(trigger("redis", addressFromEnv="ADDRESS", password="hunter2", listName="jobs"))
        labelled = {"namespace": namespace, "labels": {"trimtab.dev/credentials": "true"}}
        for body in (web, holder("Secret", "cache", address=server.address)):
            body["metadata"] |= labelled
            api.create(body)
        cluster.kubectl("apply", "-f", "-", stdin=Converted(given, web, args=["-n", namespace]).stdout)
        eventually(lambda: api.get(web)["spec"]["replicas"], 3)
