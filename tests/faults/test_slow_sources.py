"""Whole fleets on a source that is slow or hangs. tests/sources/test_call_queue.py times the same on a fake clock."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.sources.mock_prometheus import CHECK_QUERY, MockPrometheus, vector
from tests.sources.objects import metric_source, prometheus_metric, ready_says, scaled
from tests.support.builders import condition, external_metric
from tests.support.clusters import fresh_namespace
from tests.support.waiting import eventually
from tests.support.workers import Worker
from trimtab.sources.metrics_apis.adapter_metrics import MOST_REQUESTS_PER_API


def create_fleet(api, namespace, size, metrics_of):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda n: scaled(api, namespace, f"w{n}", *metrics_of(n))[1], range(size)))


def test_a_thousand_queries_on_a_slow_prometheus_all_scale_and_the_source_says_why_they_wait(api, namespace, start):
    def slowly(_request):
        time.sleep(2)
        return vector(30)

    with MockPrometheus() as server:
        server.default = slowly
        source = api.create(metric_source(namespace, server.url))
        create_fleet(api, namespace, 1000, lambda n: [prometheus_metric(f"q{n}")])
        controller = start("--sync-period=5")
        writes = eventually(
            lambda: controller.proxy.seen(r"^PATCH \S*/scale"),
            lambda writes: len({write.line for write in writes if write.status == 200}) == 1000,
            timeout=150,
            interval=1,
        )
        print(f"all scaled {writes[-1].time - controller.proxy.exchanges[0].time:.0f} s after the first request")
        eventually(lambda: condition(api, source, "Overloaded")["reason"], "RequestsWaiting")
        assert condition(api, source, "Ready")["status"] == "True"
    # In turns: no query was asked a second time while many still waited for their first.
    queries = [query for request in server.requests if (query := request.parameters["query"]) != CHECK_QUERY]
    assert len(set(queries[:1000])) > 800
    assert "no answer within" not in controller.log


def test_thousands_of_metrics_on_an_adapter_that_hangs_take_few_sockets_and_stall_no_one(
    cluster, api, namespace, start
):
    with fresh_namespace(cluster) as neighbour:
        hung = create_fleet(api, neighbour, 200, lambda n: [external_metric(f"m-{n}-{m}") for m in range(32)])
        web = Worker(cluster, namespace)
        hang = rf"external\.metrics\S*/namespaces/{neighbour}/"
        controller = start(before=lambda proxy: proxy.fail(hang, hold="request"))
        process = psutil.Process(controller.pid)
        eventually(lambda: len(controller.proxy.seen(hang)) >= MOST_REQUESTS_PER_API // 2)
        for count in (2, 4, 3):
            began = time.monotonic()
            web.reach(count)
            print(f"{time.monotonic() - began:.1f} s, {process.num_fds()} files, {process.memory_info().rss >> 20} MiB")
            assert process.num_fds() < MOST_REQUESTS_PER_API + 100
        for scaler in (hung[0], hung[-1]):
            assert ready_says(api, scaler, "no answer within 10 s")["reason"] == "FailedGetExternalMetric"
        web.reach(5)
        assert process.num_fds() < MOST_REQUESTS_PER_API + 100
        assert controller.probe("/healthz") == 200
