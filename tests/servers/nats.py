"""Real NATS servers with JetStream on loopback: alone, or as a cluster."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

import nats

from tests.servers.programs import binary
from tests.servers.server import Server
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process


class NatsServer(Server):
    """Keeps its data in `directory`, also when it is killed. `settings` add to its configuration."""

    def __init__(self, directory: Path, host: str = LOOPBACK, monitoring_port: int = 0, **settings: object) -> None:
        self.host, self.name, self._directory = host, f"nats-{host.rpartition('.')[2]}", directory
        self.address, self.monitoring = f"{host}:{free_port()}", f"{host}:{monitoring_port or free_port()}"
        scheme = "https" if "tls" in settings else "http"
        self.url = f"{scheme}://{self.monitoring}"
        own = {"server_name": self.name, "listen": self.address, scheme: self.monitoring}
        directory.mkdir(exist_ok=True)
        (directory / "nats.conf").write_text(
            json.dumps(own | {"jetstream": {"store_dir": "data"}} | settings, indent=1)
        )

    def start(self) -> None:
        log_path = self._directory / "nats.log"
        log_path.unlink(missing_ok=True)
        self.process = Process([binary("nats-server"), "--config", "nats.conf"], log_path)
        self.process.wait_until(lambda: "Server is ready" in self.process.log)


@contextmanager
def nats_cluster(directory: Path) -> Iterator[list[NatsServer]]:
    """Three servers. As pods do, each has an address of its own, and all have the same monitoring port."""
    hosts, route_port, monitoring_port = [f"127.0.0.{last}" for last in (1, 2, 3)], free_port(), free_port()
    routes = [f"nats://{host}:{route_port}" for host in hosts]
    with ExitStack() as stack:
        servers = []
        for host in hosts:
            cluster = {"name": "nats", "listen": f"{host}:{route_port}", "routes": routes}
            servers.append(stack.enter_context(NatsServer(directory / host, host, monitoring_port, cluster=cluster)))
        servers[0].process.wait_until(lambda: any("cluster metadata leader" in each.process.log for each in servers))
        yield servers


class Work:
    """A stream with the durable consumer `workers`, as an application uses it."""

    def __init__(self, client, stream: str, subscription) -> None:
        self._client, self._subscription, self._held = client, subscription, []
        self.fields = {"stream": stream, "consumer": "workers"}

    async def publish(self, count: int) -> None:
        for _ in range(count):
            await self._client.jetstream(timeout=30).publish(self.fields["stream"], b"job")

    async def take(self, count: int) -> None:
        for _ in range(count):
            self._held += await self._subscription.fetch(1, timeout=30)

    async def acknowledge(self) -> None:
        while self._held:
            await self._held.pop().ack_sync(timeout=30)

    async def change_leader(self) -> None:
        await self._client.request(f"$JS.API.CONSUMER.LEADER.STEPDOWN.{self.fields['stream']}.workers", timeout=30)

    async def leader(self) -> str:
        return (await self._subscription.consumer_info()).cluster.leader


@asynccontextmanager
async def work_on(server: NatsServer, stream: str, replicas: int = 1, **login: object) -> AsyncIterator[Work]:
    """Makes the stream and its consumer, unless they exist."""
    async with await nats.connect(f"nats://{server.address}", allow_reconnect=False, **login) as client:
        jetstream = client.jetstream(timeout=2)
        async with asyncio.timeout(60):
            # A cluster that has just formed may not know all its servers yet.
            while True:
                with suppress(nats.errors.Error):
                    await jetstream.add_stream(name=stream, subjects=[stream], num_replicas=replicas)
                    config = nats.js.api.ConsumerConfig(ack_wait=3600)
                    subscription = await jetstream.pull_subscribe(stream, "workers", config=config)
                    break
                await asyncio.sleep(0.1)
        yield Work(client, stream, subscription)
