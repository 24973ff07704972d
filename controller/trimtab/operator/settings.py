"""The controller's settings. `trimtab run --help` describes them."""

from dataclasses import dataclass

from trimtab.api.selector import Selector
from trimtab.sources.metric_sources.keda_trust import KedaTrust


@dataclass(frozen=True)
class Settings:
    http_host: str
    http_port: int
    # Empty for the whole cluster.
    namespaces: tuple[str, ...]
    # Where Jobs may be created. Empty for nowhere, and "*" for wherever the controller works.
    job_namespaces: tuple[str, ...]
    shard: Selector
    lease_name: str
    leader_election: bool
    sync_period: int
    metric_timeout: float
    max_metric_age: float
    status_refreshes_per_second: float
    stuck_after: float
    keda: KedaTrust
