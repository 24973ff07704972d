"""Range queries, from a URL alone, against a real Prometheus."""

import math

import pytest

from tests.servers.prometheus import Exporter, PrometheusServer
from trimtab.sources.kinds.prometheus import Prometheus
from trimtab.sources.replies import ReadError

pytestmark = pytest.mark.xdist_group("prometheus-range")
START = 1_700_000_000


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Exporter() as exporter, PrometheusServer(tmp_path_factory.mktemp("range"), exporter, "/prefix") as server:
        yield server.url


async def query_range(url, query, points, step=15):
    async with Prometheus.at(url) as server:
        return await server.query_range(query, START, START + (points - 1) * step, step)


@pytest.mark.parametrize("count", [1, 10_000, 10_001, 25_000])
async def test_pages_join_with_no_point_lost_or_repeated(url, count):
    assert await query_range(url, "time()", count) == [(t, t) for t in range(START, START + count * 15, 15)]


async def test_a_time_with_no_result_has_no_point(url):
    late = START + 12_000
    points = await query_range(url, f"vector(time()) >= {late}", 12_002, step=1)
    assert [point.time for point in points] == [late, late + 1]
    assert await query_range(url, "no_such_metric", 5) == []


@pytest.mark.parametrize("query", ["0/0", "1/0", "-1"])
async def test_a_value_that_is_no_reading_is_nan(url, query):
    assert [math.isnan(point.value) for point in await query_range(url, query, 2)] == [True, True]


@pytest.mark.parametrize(
    ("query", "points", "step", "cause"),
    [
        ('vector(1) or label_replace(vector(2), "a", "b", "", "")', 5, 1, "gives 2 series"),
        # One series in the first page, and another in the second.
        (
            f'vector(time()) < {START + 5} or label_replace(vector(time()) > {START + 10_005}, "a", "b", "", "")',
            10_010,
            1,
            "gives several series",
        ),
        ("sum(", 5, 1, "HTTP 400: the query does not parse: at 1:5"),
        ("1", 5, 0, "a step of at least 1 s"),
        ("1", 0, 1, "not before its start"),
        ("1", 10**12, 1, "more than 2,000,000 points"),
    ],
)
async def test_a_bad_range_query_names_its_cause(url, query, points, step, cause):
    with pytest.raises(ReadError, match=cause):
        await query_range(url, query, points, step)


async def test_a_wrong_url_names_its_cause(url):
    with pytest.raises(ReadError, match="path prefix"):
        await query_range(url.removesuffix("/prefix"), "1", 1)
    with pytest.raises(ReadError, match="no user, password") as raised:
        Prometheus.at(url.replace("//", "//ada:hunter2@"))
    assert "hunter2" not in str(raised.value)
