"""Against a stand-in, written from the reference of Service Bus's management API and its signatures."""

import base64
import hashlib
import hmac
import time
from urllib.parse import unquote_plus

import pytest

from tests.sources.kinds.stand_in import StandIn, from_zero_to_n_and_back
from tests.sources.kinds.support import connected, fails
from tests.sources.mock_prometheus import Answer
from tests.sources.queues.support import Example, refs
from trimtab.sources.interface import SecretError
from trimtab.tools.sandbox.ports import LOOPBACK

KEY = "hunter2+/key="
ENTRY = """<entry xmlns="http://www.w3.org/2005/Atom"><title type="text">name</title><content type="application/xml">
<{kind}Description xmlns="http://schemas.microsoft.com/netservices/2010/10/servicebus/connect">
<MessageCount>1000</MessageCount>
<CountDetails xmlns:d2p1="http://schemas.microsoft.com/netservices/2011/06/servicebus">
<d2p1:ActiveMessageCount>{count}</d2p1:ActiveMessageCount><d2p1:DeadLetterMessageCount>900</d2p1:DeadLetterMessageCount>
</CountDetails></{kind}Description></content></entry>"""
ATOM = [("Content-Type", "application/atom+xml")]
EMPTY_FEED = b'<feed xmlns="http://www.w3.org/2005/Atom"><title type="text">Publicly Listed Services</title></feed>'


class ServiceBus(StandIn):
    def __init__(self):
        super().__init__()
        self.entities = {"/jobs": ("Queue", 4), "/orders": ("Topic", 0)}
        # The start of the paths that the key opens.
        self.scope = "/"
        self.connection_string = (
            f"Endpoint=sb://{LOOPBACK}:{self.server_port}/;SharedAccessKeyName=Scaler;SharedAccessKey={KEY};"
            "UseDevelopmentEmulator=true"
        )

    def answer(self, request):
        if not (request.path.startswith(self.scope) and self._is_signed(request)):
            return Answer(b"<Error><Detail>hunter2</Detail></Error>", 401)
        if request.path in self.entities:
            kind, count = self.entities[request.path]
            return Answer(ENTRY.format(kind=kind, count=count).encode(), 200, ATOM)
        if request.path.endswith(("/$Resources/Queues", "/Subscriptions")):
            return self._listing(request)
        return Answer(b"<Error/>", 404) if "/subscriptions/" in request.path else Answer(EMPTY_FEED, 200, ATOM)

    def _listing(self, request):
        wanted, prefix = ("Queue", "/") if "$" in request.path else ("Subscription", f"{request.path.lower()}/")
        entries = [
            ENTRY.replace(">name<", f">{path.removeprefix(prefix)}<").format(kind=kind, count=count)
            for path, (kind, count) in self.entities.items()
            if kind == wanted and path.startswith(prefix)
        ]
        page = entries[int(request.parameters["$skip"]) :][: min(int(request.parameters["$top"]), 100)]
        return Answer(EMPTY_FEED.replace(b"</feed>", f"{''.join(page)}</feed>".encode()), 200, ATOM)

    def _is_signed(self, request):
        scheme, _, token = request.headers["Authorization"].partition(" ")
        parts = dict(part.split("=") for part in token.split("&"))
        expected = hmac.new(KEY.encode(), f"{parts['sr']}\n{parts['se']}".encode(), hashlib.sha256).digest()
        return (
            (scheme, parts["skn"]) == ("SharedAccessSignature", "Scaler")
            and base64.b64decode(unquote_plus(parts["sig"])) == expected
            and int(parts["se"]) > time.time()
            and (self.url + request.path).startswith(unquote_plus(parts["sr"]))
        )


@pytest.fixture
def bus():
    with ServiceBus() as bus:
        yield bus


def namespace_of(connection_string):
    return connected("AzureServiceBus", {"string": connection_string}, **refs(connectionString="string"))


def test_from_zero_to_n_and_back_holding_while_the_bus_fails(api, namespace, impatient_controller, bus):
    def set_backlog(count):
        bus.entities["/orders/subscriptions/billing"] = ("Subscription", count)

    example = Example(api, namespace, "azure-service-bus.yaml", {"connection": bus.connection_string}, periodSeconds=1)
    from_zero_to_n_and_back(example, bus, set_backlog)
    example.assert_nothing_leaked(impatient_controller)


async def test_an_answer_serves_for_a_period(bus):
    async with namespace_of(bus.connection_string) as one, namespace_of(bus.connection_string) as other:
        assert [await reader.read(queue="jobs") for reader in (one, other, one)] == [4] * 3
    assert len(bus.requests) == 1


async def test_only_active_messages_count(bus):
    async with namespace_of(bus.connection_string) as reader:
        assert await reader.read(queue="jobs") == 4


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"queue": "missing"}, "the queue does not exist"),
        ({"topic": "orders", "subscription": "missing"}, "the subscription does not exist"),
        ({"queues": {"regex": "missing.*"}}, "no name matches"),
        ({"queues": {"regex": "uncounted", "whenEmpty": "Zero"}}, "no count of messages"),
        ({"topic": "missing", "queues": {"regex": ".*", "whenEmpty": "Zero"}}, "the topic does not exist"),
        ({"queues": {"regex": "jobs(", "whenEmpty": "Zero"}}, "not a regular expression"),
        ({"queues": {"regex": "((a?){200}){200}"}}, "repeats too much"),
        ({"queue": "orders"}, "that is a topic"),
        ({"queue": "uncounted"}, "no count of messages"),
    ],
)
async def test_what_has_no_count_is_not_zero(bus, fields, cause):
    bus.entities["/uncounted"] = ("Queue", "")
    async with namespace_of(bus.connection_string) as reader:
        with fails(cause):
            await reader.read(**fields)


async def test_a_pattern_covers_whole_names_on_every_page_and_patterns_share_the_pages(bus):
    bus.entities |= {f"/shard-{n}": ("Queue", n) for n in range(150)} | {"/old-shard-1": ("Queue", 1000)}
    bus.entities |= {f"/orders/subscriptions/{name}": ("Subscription", 3) for name in ("eu", "us", "audit")}
    async with namespace_of(bus.connection_string) as reader:
        patterns = [{"regex": r"shard-\d{1,3}", "operation": each} for each in ("Sum", "Average", "Max")]
        assert [await reader.read(queues=each) for each in patterns] == [11175, 74, 149]
        assert await reader.read(queues={"regex": "shard", "whenEmpty": "Zero"}) == 0
        assert len(bus.requests) == 2
        assert await reader.read(topic="orders", queues={"regex": "eu|us"}) == 6


async def test_a_throttled_count_among_the_matches_removes_no_replica(bus):
    bus.entities["/jobs-2"] = ("Queue", "")
    async with namespace_of(bus.connection_string) as reader:
        measured = await reader.measure(queues={"regex": "jobs.*"})
    assert (measured.value, "throttles" in measured.doubt) == (4, True)


async def test_one_queues_key_is_checked_at_that_queue(bus):
    bus.scope = "/jobs"
    async with namespace_of(f"{bus.connection_string};EntityPath=jobs") as reader:
        await reader.check()


async def test_a_ready_made_signature_is_sent_as_it_is(bus):
    async with namespace_of(bus.connection_string) as reader:
        await reader.read(queue="jobs")
    signed = f"SharedAccessSignature={bus.requests[0].headers['Authorization']}"
    async with namespace_of(bus.connection_string.replace(f"SharedAccessKey={KEY}", signed)) as reader:
        assert await reader.read(queue="jobs") == 4


async def test_a_wrong_key_names_the_right_that_is_needed(bus):
    async with namespace_of(bus.connection_string.replace(KEY, "hunter2")) as reader:
        with fails("Manage"):
            await reader.check()


@pytest.mark.parametrize("text", ["hunter2", "Endpoint=sb://bus.example/;SharedAccessKey=hunter2"])
async def test_a_string_that_cannot_be_used_is_not_repeated(text):
    with fails("key string of Secret login", SecretError):
        async with namespace_of(text):
            pass
