from tests.differential.keda.values import State
from tests.servers.nats import NatsServer, nats_cluster, work_on


def state(name, server, work, **metadata):
    given = {"natsServerMonitoringEndpoint": server.monitoring, "account": "$G", **work.fields}
    return State(name, "nats-jetstream", given | metadata)


async def states(place):
    with NatsServer(place.directory) as server:
        async with work_on(server, "jobs") as work:
            yield state("empty", server, work)
            await work.publish(12)
            yield state("waiting", server, work)
            yield state("at the activation threshold", server, work, activationLagThreshold="12")
            await work.take(5)
            yield state("some unacknowledged", server, work)
            await work.acknowledge()
            yield state("some acknowledged", server, work, account="", accountID="$G")
            yield state("no such consumer", server, work, consumer="other")
            yield state("no such account", server, work, account="other")
    yield state("server down", server, work)

    with nats_cluster(place.directory) as servers:
        for replicas in (1, 3):
            async with work_on(servers[0], f"jobs{replicas}", replicas) as work:
                await work.publish(9)
                await work.take(2)
                leader = await work.leader()
                for role, is_leader in (("the leader", True), ("another server", False)):
                    server = next(each for each in servers if (each.name == leader) == is_leader)
                    yield state(f"a cluster with {replicas} of 3 copies, through {role}", server, work)
