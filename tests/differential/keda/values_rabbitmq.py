"""A real broker's rates never stand still, so here a stand-in gives KEDA and Trimtab the same ones."""

import re

from tests.differential.keda.values import State
from tests.sources.kinds.stand_in import StandIn
from tests.sources.mock_prometheus import Answer

RATIO, TIME = "PublishedToDeliveredRatio", "ExpectedQueueConsumptionTime"


def queue(name, ready, held, published, delivered):
    counts = {"messages": ready + held, "messages_ready": ready, "messages_unacknowledged": held}
    rates = {"publish_details": {"rate": published}, "deliver_get_details": {"rate": delivered}}
    return {"name": name, "consumers": int(held > 0), "message_stats": rates, **counts}


QUEUES = [queue("busy.1", 90, 10, 30, 20), queue("busy.2", 5, 0, 0, 4), queue("unread", 7, 0, 3, 0)]


class Management(StandIn):
    def answer(self, request):
        if regex := request.parameters.get("name"):
            items = [each for each in QUEUES if re.search(regex, each["name"])]
            return Answer({"items": items, "filtered_count": len(items), "page_count": 1})
        return Answer(next((each for each in QUEUES if request.path.endswith(each["name"])), {}))


async def states(_place):
    with Management() as server:

        def state(mode, name, **metadata):
            title = ", ".join([mode, name, *(f"{key} {value}" for key, value in metadata.items())])
            given = {"host": server.url, "queueName": name, "mode": mode, "value": "1", "activationValue": "2"}
            return State(title, "rabbitmq", given | metadata, {"username": "a", "password": "b"})

        for mode in (RATIO, TIME):
            for each in QUEUES:
                yield state(mode, each["name"])
            yield state(mode, "busy", useRegex="true")
        yield state(TIME, "busy.1", excludeUnacknowledged="true")
        yield state(TIME, "busy", useRegex="true", operation="max")
        yield state("QueueLength", "busy", useRegex="true", operation="avg")
        yield state("DeliverGetRate", "busy", useRegex="true", operation="avg")
        yield state("QueueLength", "none", useRegex="true")
