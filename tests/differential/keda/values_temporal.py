from temporalio.common import PinnedVersioningOverride, VersioningBehavior, WorkerDeploymentVersion
from temporalio.worker import WorkerDeploymentConfig

from tests.differential.keda.values import State
from tests.servers.temporal import Orders, TemporalServer


async def states(place):
    with TemporalServer(place.directory) as server:

        def state(name, queue="orders", running=0, **metadata):
            given = {"endpoint": server.address, "taskQueue": queue, **metadata}
            return State(name, "temporal", given, unseen_by_keda=running)

        orders = await Orders.on(server, "orders")
        yield state("empty")
        await orders.place(4, activities=2)
        yield state("workflow tasks wait")
        yield state("at the activation threshold", activationTargetQueueSize="4")
        yield state("only other types", queueTypes="activity,nexus")
        yield state("legacy: unversioned", selectUnversioned="true")
        yield state("legacy: all active", selectAllActive="true")
        yield state("legacy: another build", buildId="v9")
        yield state("no such namespace", namespace="other")
        async with orders.worker(slots=3):
            yield state("activities wait and run", running=3)
            await orders.finish()
            yield state("finished")

        pinned, version = await Orders.on(server, "pinned"), WorkerDeploymentVersion("shop", "v1")
        named = {"workerDeploymentName": "shop", "workerDeploymentBuildId": "v1"}
        yield state("a version that has never run", "pinned", **named)
        config = WorkerDeploymentConfig(version, True, VersioningBehavior.PINNED)
        async with pinned.worker(slots=2, deployment_config=config):
            yield state("an idle version", "pinned", **named)
            await pinned.place(activities=7, versioning_override=PinnedVersioningOverride(version))
            yield state("a version's activities wait and run", "pinned", running=2, **named)
            await pinned.finish()
    yield state("server down")
