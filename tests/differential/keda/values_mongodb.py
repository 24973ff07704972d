from datetime import UTC, datetime

from tests.differential.keda.values import State
from tests.servers.mongodb import MongoServer

PASSWORD = "a/b:c@d"


async def states(place):
    with MongoServer(place.directory) as server, server.client() as client:

        def state(name, query='{"state": "queued"}', login=None, **metadata):
            login = login or {"connectionString": f"mongodb://{server.address}"}
            given = {"dbName": "shop", "collection": "jobs", "query": query, "queryValue": "5", **metadata}
            return State(name, "mongodb", given, login)

        yield state("no collection")
        jobs = [
            {"state": "queued" if n % 3 else "done", "n": n, "at": datetime(2020, 1, n + 1, tzinfo=UTC)}
            for n in range(12)
        ]
        client.shop.jobs.insert_many(jobs)
        yield state("some match")
        yield state("none match", '{"state": "failed"}')
        yield state("at the activation threshold", activationQueryValue="8")
        yield state("operators", '{"$or": [{"n": {"$lt": 2}}, {"state": {"$regex": "^DO", "$options": "i"}}]}')
        yield state("a date", '{"at": {"$gte": {"$date": {"$numberLong": "1578614400000"}}}}')
        yield state("an unknown operator", '{"n": {"$near_to": 1}}')
        client.shop.command("createUser", "reader", pwd=PASSWORD, roles=["read"])
        parts = {"host": server.host, "port": str(server.port), "username": "reader"}
        yield state("a login in parts", login=parts | {"password": PASSWORD})
        yield state("a wrong password", login=parts | {"password": "wrong"})
    yield state("server down")
