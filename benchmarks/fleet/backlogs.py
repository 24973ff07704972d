"""Each workload's load as a number of jobs: a gauge that a real Prometheus scrapes, or jobs that a server stores."""

import threading
import time
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

from benchmarks.fleet.samples import SCRAPE_INTERVAL
from benchmarks.fleet.workloads import Workload
from tests.servers.prometheus import Exporter
from trimtab.tools.sandbox.client import Object
from trimtab.tools.sandbox.ports import LOOPBACK

GAUGE = "jobs_pending"
LABEL = "deployment"
SOURCE = {"namespace": "default", "name": "backlogs"}
_JOBS_PER_POD = 10
TARGET = {"type": "AverageValue", "averageValue": str(_JOBS_PER_POD)}


def prometheus_metric(workload: Workload) -> Object:
    return {"type": "Prometheus", "prometheus": {"sourceRef": SOURCE, "query": _query(workload), "target": TARGET}}


def prometheus_trigger(workload: Workload, url: str) -> Object:
    """The same for a ScaledObject."""
    metadata = {"serverAddress": url, "query": _query(workload), "threshold": str(_JOBS_PER_POD)}
    return {"type": "prometheus", "metadata": metadata}


def _query(workload: Workload) -> str:
    return f'sum({GAUGE}{{namespace="{workload.namespace}",{LABEL}="{workload.name}"}})'


def external_metric(workload: Workload) -> Object:
    """The same gauge as the HPA must ask for it, through an adapter."""
    metric = {"name": GAUGE, "selector": {"matchLabels": {LABEL: workload.name}}}
    return {"type": "External", "external": {"metric": metric, "target": TARGET}}


class _Gauge(NamedTuple):
    series: str
    jobs_before: float
    jobs: float
    changes_at: float


class Backlogs:
    """Times are those of `time.monotonic`. A load of 1 is what keeps the usual pods just under their target."""

    # A change is scraped ahead, dated with its moment, so that Prometheus serves it from exactly then.
    notice = 2.0

    def __init__(self, replicas: int) -> None:
        # Asks for that many pods, and when doubled for exactly twice as many.
        self._usual_jobs = replicas * _JOBS_PER_POD - 2
        self._gauges: dict[str, _Gauge] = {}
        self._unix_offset = time.time() - time.monotonic()
        # The names of the workloads that the adapter was asked about. Whoever wants to count them clears it.
        self.served: set[str] = set()

    def add(self, workload: Workload) -> None:
        series = f'{GAUGE}{{namespace="{workload.namespace}",{LABEL}="{workload.name}"}}'
        jobs = workload.usual_load * self._usual_jobs
        self._gauges[workload.name] = _Gauge(series, jobs, jobs, 0)

    def set_load(self, workload: Workload, load: float, at: float) -> None:
        gauge = self._gauges[workload.name]
        # Prometheus drops a sample that is older than the series' last.
        at = max(at, gauge.changes_at + 0.001)
        self._gauges[workload.name] = _Gauge(gauge.series, gauge.jobs, load * self._usual_jobs, at)

    def serve(self, name: str) -> float:
        self.served.add(name)
        gauge = self._gauges[name]
        return gauge.jobs if gauge.changes_at <= time.monotonic() else gauge.jobs_before

    def total(self) -> float:
        return sum(gauge.jobs for gauge in self._gauges.values())

    def exposition(self) -> bytes:
        taken, offset = time.monotonic() // SCRAPE_INTERVAL * SCRAPE_INTERVAL, self._unix_offset
        return "".join(
            f"{series} {jobs} {int((max(taken, changes_at) + offset) * 1000)}\n"
            for series, _, jobs, changes_at in list(self._gauges.values())
        ).encode()


class StoredBacklogs(Backlogs):
    """Each change is also written to a server at its moment, together with the others of that moment."""

    notice = 0.1

    def __init__(self, replicas: int) -> None:
        super().__init__(replicas)
        self._unwritten: dict[Workload, _Gauge] = {}
        self._lock = threading.Lock()

    def add(self, workload: Workload) -> None:
        super().add(workload)
        self.set_load(workload, workload.usual_load, 0)

    def set_load(self, workload: Workload, load: float, at: float) -> None:
        super().set_load(workload, load, at)
        with self._lock:
            self._unwritten[workload] = self._gauges[workload.name]

    def is_written(self) -> bool:
        with self._lock:
            return not self._unwritten

    def keep_writing(self, store: Callable[[Mapping[Workload, int]], None], stop: threading.Event) -> None:
        while not stop.wait(0.02):
            with self._lock:
                now = time.monotonic()
                if due := [each for each, gauge in self._unwritten.items() if gauge.changes_at <= now]:
                    store({each: int(self._unwritten.pop(each).jobs) for each in due})


class BacklogExporter(Exporter):
    """Writes the text itself: for 10,000 series a second, the client library would take a tenth of a core."""

    def __init__(self, backlogs: Backlogs) -> None:
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = backlogs.exposition()
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        self._http = HTTPServer((LOOPBACK, 0), Handler)
        self.address = f"{LOOPBACK}:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, name="exporter", daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._http.shutdown()
        self._http.server_close()
