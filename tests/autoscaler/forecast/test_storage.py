"""DemandHistories in the real API server."""

import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import yaml
from prometheus_client import Gauge

from tests.autoscaler.forecast.rig import DAY, empty_history, noisy, past_of
from tests.servers.prometheus import Exporter, PrometheusServer
from tests.sources.mock_prometheus import Answer, MockPrometheus, result, vector
from tests.sources.objects import metric_source, prometheus_metric, scaled
from tests.support.builders import external_metric, replicas
from tests.support.chart import install_chart
from tests.support.proxy import Proxy
from tests.support.reading import event_messages, wait_for_decisions
from tests.support.waiting import eventually
from trimtab.api import API_VERSION
from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.api.forecast import StoredSeries
from trimtab.autoscaler.forecast.demand_store import OrphanSweeper
from trimtab.decide.forecast.archive import pack, unpack
from trimtab.decide.forecast.load import demand_key
from trimtab.decide.forecast.series import KEPT_MINUTES, decode
from trimtab.runtime.events import EventRecorder
from trimtab.runtime.write_gate import WriteGate

CRD = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/demandhistories.trimtab.dev"
EXAMPLES = Path(__file__).parents[3] / "deploy/examples"
DISCARDED = "DemandHistoryDiscarded"
WRITES = r"^(PUT|POST) \S*/demandhistories"


def forecasting(api, namespace, name, metric=None):
    """A workload whose metric asks for 3 replicas."""
    return scaled(api, namespace, name, metric or external_metric(), forecast={})


def seed(api, autoscaler, series=None, **spec):
    """Store a day of load that a forecast does well on."""
    parsed = AutoscalerSpec.model_validate(autoscaler["spec"])
    past = past_of(noisy(lambda time: 30, 0.2), time.time(), DAY)
    stored = pack(demand_key(parsed, parsed.metrics[0]), "queue", past).to_json() | (series or {})
    metadata = autoscaler["metadata"]
    return api.create(
        {
            "apiVersion": API_VERSION,
            "kind": "DemandHistory",
            "metadata": {"namespace": metadata["namespace"], "name": metadata["name"], "labels": {"team": "a"}},
            "spec": {"format": 1, "autoscalerUid": metadata["uid"], "series": [stored], **spec},
        }
    )


def collection(api, autoscaler):
    return api.path(API_VERSION, "DemandHistory", autoscaler["metadata"]["namespace"])


def history(api, autoscaler):
    return api.get(f"{collection(api, autoscaler)}/{autoscaler['metadata']['name']}")


def stored_demand(api, autoscaler):
    [series] = history(api, autoscaler)["spec"]["series"]
    return decode(unpack(StoredSeries.model_validate(series)).codes) / 1000


def forecast(api, autoscaler):
    return api.get(autoscaler)["status"]["forecast"]


def wait_for(api, autoscaler, reason, error=None):
    __tracebackhide__ = True

    def fits(status):
        return status["reason"] == reason and (
            error in status["storageError"] if error else "storageError" not in status
        )

    return eventually(lambda: forecast(api, autoscaler), fits)


def test_what_is_discarded_has_an_event_and_no_history_that_was_not_read_is_overwritten(
    cluster, api, namespace, metrics, start_controller
):
    metrics.set_external(namespace, "queue", 30)
    unusable = {
        "other-metric": {"series": {"key": "0123456789ab"}},
        "corrupt": {"series": {"minutes": "AAAA"}},
        "future": {"series": {"start": "9999-01-01T00:00:00Z"}},
        "ancient": {"series": {"start": "0001-01-01T00:00:00Z"}},
    }
    seeds = {**unusable, "own": {}, "newer": {"format": 2}, "unread": {}}
    fleet = {name: forecasting(api, namespace, name) for name in seeds}
    seeded = {name: seed(api, fleet[name][1], **fields) for name, fields in seeds.items()}
    own, newer, unread = (fleet[name][1] for name in ("own", "newer", "unread"))

    with Proxy(cluster) as proxy:
        outage = proxy.fail(r"^GET \S*/demandhistories/unread", 500)
        controller = start_controller(kubeconfig=cluster.write_kubeconfig(namespace=namespace, server=proxy.url))
        assert wait_for(api, own, "Predictable")["state"] == "Acting"
        for name in unusable:
            target, autoscaler = fleet[name]
            assert wait_for(api, autoscaler, "TooLittleHistory")["state"] == "Abstaining"
            eventually(lambda target=target: replicas(api, target), 3)
        for name, why in {"corrupt": "damaged", "future": "no reading from", "ancient": "no reading from"}.items():
            [message] = eventually(lambda name=name: event_messages(api, fleet[name][1], DISCARDED), len)
            assert why in message
        replaced = eventually(lambda: history(api, fleet["corrupt"][1]), lambda now: now != seeded["corrupt"])
        assert replaced["metadata"]["labels"] == {"team": "a"}

        wait_for(api, newer, "TooLittleHistory", "from a newer Trimtab")
        wait_for(api, unread, "TooLittleHistory", "cannot read its DemandHistory: HTTP 500")
        eventually(lambda: replicas(api, fleet["unread"][0]), 3)
        outage.clear()
        wait_for(api, unread, "Predictable")
        wait_for_decisions(controller, 3 * len(fleet))
        assert not proxy.seen(f"{WRITES}/(own|newer|unread)")
        assert len(proxy.seen(f"{WRITES}/corrupt")) == 1
        controller.kill()


def test_only_the_leader_saves(cluster, api, namespace, metrics, start_controller):
    metrics.set_external(namespace, "queue", 30)
    leader = start_controller()
    _, autoscaler = forecasting(api, namespace, "web")
    wait_for(api, autoscaler, "TooLittleHistory")

    with Proxy(cluster) as proxy:
        standby = start_controller(kubeconfig=cluster.write_kubeconfig(namespace=namespace, server=proxy.url))
        wait_for_decisions(leader)
        assert not proxy.seen("demandhistories")

        leader.stop()
        eventually(lambda: proxy.seen(r"^GET \S*/demandhistories/web"))
        wait_for(api, autoscaler, "TooLittleHistory")
        standby.kill()
    assert np.nanmax(abs(stored_demand(api, autoscaler) - 30)) < 0.1


def test_history_outlives_a_typing_error_and_a_restart(api, namespace, metrics, start_controller):
    def name_the_metric(name):
        api.patch(autoscaler, {"spec": {"metrics": [external_metric(name)]}})

    metrics.set_external(namespace, "queue", 30)
    _, autoscaler = forecasting(api, namespace, "web")
    seed(api, autoscaler)
    first = start_controller()
    wait_for(api, autoscaler, "Predictable")
    name_the_metric("qeueu")
    wait_for(api, autoscaler, "TooLittleHistory")
    first.stop()
    assert [each["metric"] for each in history(api, autoscaler)["spec"]["formerSeries"]] == ["external metric queue"]

    wait_for_decisions(start_controller())
    name_the_metric("queue")
    wait_for(api, autoscaler, "Predictable")
    assert not event_messages(api, autoscaler, DISCARDED)

    api.patch(autoscaler, {"spec": {"forecast": {"learnFrom": datetime.now(UTC).isoformat()}}})
    wait_for(api, autoscaler, "TooLittleHistory")
    api.patch(autoscaler, {"spec": {"forecast": {"learnFrom": None}}})
    wait_for(api, autoscaler, "Predictable")


def as_in_a_backup(body):
    metadata = {key: value for key, value in body["metadata"].items() if key not in ("uid", "resourceVersion")}
    return body | {"metadata": metadata}


def test_history_outlives_a_replace_and_a_restore_in_either_order(cluster, api, namespace, metrics, start_controller):
    def is_taken_over(autoscaler):
        wait_for(api, autoscaler, "Predictable")
        eventually(lambda: history(api, autoscaler)["spec"]["autoscalerUid"], autoscaler["metadata"]["uid"])
        assert np.count_nonzero(stored_demand(api, autoscaler) > 0) >= 24 * 60

    metrics.set_external(namespace, "queue", 30)
    _, original = forecasting(api, namespace, "web")
    # The first release made the Autoscaler the owner.
    owner = {"apiVersion": API_VERSION, "kind": "Autoscaler", "name": "web", "uid": original["metadata"]["uid"]}
    api.patch(seed(api, original), {"metadata": {"ownerReferences": [owner]}})
    witness = {"namespace": namespace, "name": "witness", "ownerReferences": [owner]}
    witness = api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": witness})
    start_controller()
    backup = as_in_a_backup(eventually(lambda: history(api, original), lambda now: "annotations" in now["metadata"]))

    with cluster.start_controller_manager(["garbagecollector"]):
        api.delete(original)
        eventually(lambda: not api.answers(api.path("v1", "ConfigMap", namespace) + "/witness"))
        is_taken_over(api.create(as_in_a_backup(original)))

    for name, order in {"history-first": 1, "autoscaler-first": -1}.items():
        bodies = [body | {"metadata": body["metadata"] | {"name": name}} for body in (backup, as_in_a_backup(original))]
        api.delete(f"{api.path(API_VERSION, 'Autoscaler', namespace)}/{'web' if order == 1 else 'history-first'}")
        for body in bodies[::order]:
            restored = api.create(body)
            if body["kind"] == "Autoscaler":
                autoscaler = restored
                wait_for(api, autoscaler, "Predictable" if order == 1 else "TooLittleHistory")
        is_taken_over(autoscaler)


async def test_a_history_goes_a_week_after_its_autoscaler_with_an_event(api, namespace, client):
    def left():
        return {each["metadata"]["name"] for each in api.list(collection(api, gone))}

    fleet = {name: forecasting(api, namespace, name)[1] for name in ("present", "gone", "used-later", "replaced")}
    histories, gone = {name: seed(api, autoscaler) for name, autoscaler in fleet.items()}, fleet["gone"]
    saved_at = datetime.fromtimestamp(time.time() + 2 * DAY, UTC).isoformat()
    api.patch(histories["used-later"], {"metadata": {"annotations": {"trimtab.dev/saved-at": saved_at}}})
    for name in ("gone", "used-later", "replaced"):
        api.delete(fleet[name])
    recorder = EventRecorder(client, WriteGate(lambda: 1, None))
    sweeper, offset = OrphanSweeper(client, [namespace], recorder), client.clock.offset

    async def sweep(days):
        client.clock.offset = offset + days * DAY
        await sweeper.sweep()

    for days in (6, 6, 8):
        await sweep(days)
    assert left() == set(fleet)
    api.create(as_in_a_backup(fleet["replaced"]))
    await sweep(8)
    await recorder.flush()
    assert left() == set(fleet) - {"gone"}
    assert ["no Autoscaler gone" in message for message in event_messages(api, histories["gone"], DISCARDED)] == [True]


def test_a_backfill_reads_an_empty_result_as_the_metric_says(api, namespace, start_controller, tmp_path):
    since = int(time.time()) // 3600 * 3600 - 3 * DAY
    every_other_hour = f"vector(30) and vector(time()) >= {since} and vector(time() - {since}) % 7200 < 3600"
    # Its own gap at present would be a failed reading, from which nothing starts.
    query = f"{every_other_hour} or (vector(30) and vector(time()) >= {since + 3 * DAY})"
    with Exporter() as exporter, PrometheusServer(tmp_path, exporter) as prometheus:
        api.create(metric_source(namespace, prometheus.url))
        _, gaps = forecasting(api, namespace, "gaps", prometheus_metric(query))
        _, zeros = forecasting(api, namespace, "zeros", prometheus_metric(query, whenEmpty="Zero"))
        _, always = forecasting(api, namespace, "always", prometheus_metric("vector(30)"))
        for autoscaler in (gaps, zeros, always):
            api.create(empty_history(autoscaler))
        start_controller()
        eventually(lambda: all(history(api, each)["spec"]["series"] for each in (gaps, zeros, always)))
        with_gaps, with_zeros, whole = (stored_demand(api, each) for each in (gaps, zeros, always))
    assert (np.isnan(with_gaps[: 72 * 60]).sum(), (with_gaps == 0).sum()) == (36 * 60, 0)
    assert (np.isnan(with_zeros[: 72 * 60]).sum(), (with_zeros == 0).sum()) == (0, 36 * 59)
    assert len(whole) == KEPT_MINUTES


def test_a_backfill_does_not_take_the_place_of_a_history_that_is_still_to_be_restored(
    cluster, api, namespace, start_controller, tmp_path
):
    last_two_hours = f"vector(30) and vector(time()) > {time.time() - 7200}"
    with Exporter() as exporter, PrometheusServer(tmp_path, exporter) as prometheus, Proxy(cluster) as proxy:
        api.create(metric_source(namespace, prometheus.url))
        _, autoscaler = forecasting(api, namespace, "web", prometheus_metric(last_two_hours))
        controller = start_controller(kubeconfig=cluster.write_kubeconfig(namespace=namespace, server=proxy.url))
        eventually(lambda: proxy.seen(WRITES))
        seed(api, autoscaler)
        wait_for(api, autoscaler, "Predictable")
        controller.kill()
    assert np.count_nonzero(stored_demand(api, autoscaler) > 0) >= 24 * 60


def test_the_example_holds_and_abstains_until_its_query_has_a_result(api, namespace, start_controller, tmp_path):
    def apply(file):
        body = yaml.safe_load((EXAMPLES / file).read_text())
        body["metadata"]["namespace"] = namespace
        return api.apply(body, fieldValidation="Strict")

    with Exporter() as exporter, PrometheusServer(tmp_path, exporter) as prometheus:
        api.create(metric_source(namespace, prometheus.url))
        web, autoscaler = apply("web.yaml"), apply("forecast.yaml")
        start_controller()
        assert "backfillError" not in wait_for(api, autoscaler, "TooLittleHistory")
        requests, started = Gauge("http_requests_total", "Requests", ["app"], registry=exporter.registry), time.time()
        requests.labels("web").set_function(lambda: 50_000 * (time.time() - started))
        eventually(lambda: replicas(api, web), lambda count: count > 2)


def test_the_charts_rights_suffice_and_scaling_goes_on_without_them_or_the_crd(private_cluster):
    cluster = private_cluster(crds=False)
    api, team = cluster.api, cluster.create_namespace("team")
    release = install_chart(cluster)
    cluster.metrics.set_external(team, "queue", 30)
    with Proxy(cluster) as proxy:
        release.start_controller("--sync-period=1", server=proxy.url)
        _, allowed = forecasting(api, team, "allowed")
        eventually(lambda: proxy.seen(WRITES))
        wait_for(api, allowed, "TooLittleHistory")

        refusal = proxy.fail("demandhistories", 403)
        target, refused = forecasting(api, team, "refused")
        wait_for(api, refused, "TooLittleHistory", "needs get, create and update on demandhistories.trimtab.dev")
        eventually(lambda: replicas(api, target), 3)
        refusal.clear()

        api.delete(CRD)
        eventually(lambda: not api.answers(CRD))
        target, without = forecasting(api, team, "without")
        wait_for(api, without, "TooLittleHistory", "install the CRDs")
        eventually(lambda: replicas(api, target), 3)

        api.patch(without, {"spec": {"forecast": None}})
        eventually(lambda: "forecast" not in api.get(without)["status"])


def test_a_failed_backfill_is_reported_and_tried_again(api, namespace, start_controller):
    with MockPrometheus() as server:
        server.default = lambda request: Answer(b"", 503) if request.path.endswith("range") else vector(30)
        api.create(metric_source(namespace, server.url))
        target, autoscaler = forecasting(api, namespace, "web", prometheus_metric("load"))
        start_controller()
        eventually(lambda: forecast(api, autoscaler)["backfillError"], lambda error: "503" in error)
        eventually(lambda: replicas(api, target), 3)
        server.default = lambda request: result("matrix", []) if request.path.endswith("range") else vector(30)
        eventually(lambda: "backfillError" not in forecast(api, autoscaler))
