import pytest
from prometheus_client import Gauge
from pydantic import ValidationError

from tests.servers.prometheus import Exporter
from tests.sources.kinds.stand_in import StandIn, from_zero_to_n_and_back
from tests.sources.kinds.support import connected, fails, metric_block
from tests.sources.mock_prometheus import Answer
from tests.sources.queues.support import Example, refs

PAGE = {
    "stats": {"backlog": 23, "rate": 1.5, "memory": "2Ki", "ready": True, "name": "hunter2", "none": None, "0": 4},
    "queues": [{"name": "a.b", "id": 1, "length": 5}, {"name": "mail", "id": 2, "length": "7"}],
    "web.example": {"open": 9},
}


class Service(StandIn):
    page = Answer(PAGE)

    def answer(self, request):
        return self.page


@pytest.fixture
def service():
    with Service() as service:
        yield service


def test_from_zero_to_n_and_back_holding_while_the_service_fails(api, namespace, impatient_controller, service):
    def set_backlog(count):
        service.page = Answer({"stats": {"backlog": count}})

    example = Example(api, namespace, "http.yaml", {"token": "hunter2"}, url=service.url)
    from_zero_to_n_and_back(example, service, set_backlog)
    example.assert_nothing_leaked(impatient_controller)
    assert {request.headers["Authorization"] for request in service.requests} == {"Bearer hunter2"}


async def test_a_number_is_found_in_json(service):
    places = {
        "stats.backlog": 23,
        "stats.rate": 1.5,
        "stats.memory": 2048,
        "stats.0": 4,
        "queues.#": 2,
        "queues.0.length": 5,
        'queues.#(name=="a.b").length': 5,
        "queues.#(id==2).length": 7,
        r"web\.example.open": 9,
    }
    async with connected("HTTP", url=service.url) as reader:
        assert {place: await reader.read(json=place) for place in places} == places


@pytest.mark.parametrize("place", ["stats.gone", "stats.none", "queues.2.length", 'queues.#(name=="x").length'])
async def test_a_missing_number_is_zero_only_on_request(service, place):
    async with connected("HTTP", url=service.url) as reader:
        with fails("lacks the number"):
            await reader.read(json=place)
        assert await reader.read(json=place, whenEmpty="Zero") == 0


@pytest.mark.parametrize(
    ("page", "place", "cause"),
    [
        (Answer(PAGE), {"json": "stats"}, "not a number"),
        (Answer(PAGE), {"json": "stats.ready"}, "not a number"),
        (Answer(PAGE), {"json": "stats.name"}, "not a number"),
        (Answer(b"<html>hunter2"), {"json": "a"}, "not JSON"),
        (Answer(b""), {"json": "a"}, "not JSON"),
        (Answer(b"[" * 100_000), {"json": "a"}, "not JSON"),
        (Answer(b"<html>hunter2"), {"series": "a"}, "not Prometheus text"),
        (Answer(PAGE), {"series": "a"}, "not Prometheus text"),
        (Answer(b"a hunter2\n"), {"series": "a"}, "not Prometheus text"),
        (Answer(b'a{n="1"} 1\n' * 5001), {"series": "a"}, "too many series"),
        (Answer({"a": 1}, 404), {"json": "a"}, "HTTP 404"),
        (Answer({"a": 1}, 302, [("Location", "/")]), {"json": "a"}, "redirects"),
        (Answer(b" " * 5_000_000), {"json": "a"}, "larger than"),
    ],
)
async def test_a_bad_page_is_never_zero(service, page, place, cause):
    service.page = page
    async with connected("HTTP", url=service.url) as reader:
        with fails(cause):
            await reader.read(**place, whenEmpty="Zero")


async def test_text_as_people_write_it_by_hand(service):
    service.page = Answer(b'  # Jobs\r\n  jobs{queue="mail"} 3 1700000000000\r\n\tjobs 4')
    async with connected("HTTP", url=service.url) as reader:
        assert [await reader.read(series=series) for series in ('jobs{queue="mail"}', 'jobs{queue=""}')] == [3, 4]


async def test_a_series_is_found_at_a_real_exporter():
    with Exporter() as exporter:
        jobs = Gauge("jobs", "Jobs", ["queue", "state"], registry=exporter.registry)
        Gauge("jobs_done", "Done", registry=exporter.registry).set(99)
        jobs.labels('m"ail}', "waiting").set(7)
        jobs.labels("print", "waiting").set(2)
        for number in range(5000):
            jobs.labels(number, "done")
        async with connected("HTTP", url=f"http://{exporter.address}") as reader:
            assert await reader.read(path="/metrics", series=r'jobs{ queue = "m\"ail}", }') == 7
            assert await reader.read(path="/metrics", series="jobs_done") == 99
            with fails("2 series match"):
                await reader.read(path="/metrics", series='jobs{state="waiting"}')
            with fails("lacks the number"):
                await reader.read(path="/metrics", series='jobs{queue="fax"}')


async def test_a_path_is_added_to_the_url_as_written(service):
    fixed = [{"name": "team", "value": "a"}]
    async with connected("HTTP", url=f"{service.url}/api/", queryParameters=fixed) as reader:
        for path in (None, "?q=a%20b", "/queues/%2F/mail"):
            await reader.read(path=path, json="stats.backlog")
        with fails("already set"):
            await reader.read(path="?q=1&%74eam=b", json="stats.backlog")
    assert [(each.path, each.parameters) for each in service.requests] == [
        ("/api/", {"team": "a"}),
        ("/api/", {"q": "a b", "team": "a"}),
        ("/api/queues/%2F/mail", {"team": "a"}),
    ]


@pytest.mark.parametrize(
    "path", ["/../a", "/%2e%2E/a", "/a/..;/b", "/%252e", "/a\\b", "@elsewhere", ".elsewhere", ":1", "/a b", "/a#b"]
)
def test_a_path_cannot_leave_the_url(path):
    with pytest.raises(ValidationError, match="path"):
        metric_block("HTTP", path=path, json="a")


async def test_the_check_needs_a_login_and_no_page(service):
    async with connected("HTTP", url=service.url) as reader:
        service.page = Answer(b"", 404)
        await reader.check()
        service.page = Answer(b"", 401)
        with fails("refused the login"):
            await reader.check()


async def test_a_headers_name_can_be_in_a_secret(service):
    block = {"url": service.url, "secretHeader": refs(name="header", value="key")}
    async with connected("HTTP", {"header": "X-Api-Key\n", "key": "hunter2"}, **block) as reader:
        await reader.check()
    assert service.requests[0].headers["X-Api-Key"] == "hunter2"
    for name in ("Content-Length", "hunter2: x"):
        with fails("not the name of a header"):
            async with connected("HTTP", {"header": name, "key": "hunter2"}, **block):
                pass


async def test_a_parameter_from_a_secret_is_sent_and_cannot_be_overridden(service):
    parameters = [refs(nameFrom="name", valueFrom="token")]
    secrets = {"name": "api_key\n", "token": "hunter2&a=b\n"}
    async with connected("HTTP", secrets, url=service.url, queryParameters=parameters) as reader:
        assert await reader.read(json="stats.backlog", path="?queue=a") == 23
        with fails("already set"):
            await reader.read(json="stats.backlog", path="?api_key=mine")
    assert [each.parameters for each in service.requests] == [{"queue": "a", "api_key": "hunter2&a=b"}]
