"""How a kind of source declares itself. The resources' unions, the status, the reasons and the CRDs follow from it."""

import builtins
from collections.abc import Callable, Hashable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from trimtab.api.metric_base import Metric
from trimtab.api.model import Model


@dataclass(frozen=True)
class Kind:
    # The declaring module's __name__.
    module: str
    # The `type` of its metrics, and of its MetricSources.
    type: str
    # Its block in an Autoscaler's metric.
    metric: builtins.type[Metric]
    # Its block in a MetricSource. None if it needs none.
    source: builtins.type[Model] | None
    _: KW_ONLY
    # The page under docs/reference/ that describes it.
    manual: str
    # The type of MetricSource that it reads, with that kind's client, in place of having its own.
    reads_from: str | None = None
    # The extra that installs its client's libraries, and their top-level modules.
    extra: str | None = None
    libraries: tuple[str, ...] = ()
    # The most calls to one source at once, unless the MetricSource says otherwise.
    concurrency: int = 32
    # What its connection does beyond reading. trimtab.sources.interface has the method for each.
    backfills: bool = False
    pushes: bool = False
    needs_requester: bool = False
    # With needs_requester: of a source's block and a requester's namespace and name, what the answer depends on.
    sharing_key: Callable[[Any, str, str], Hashable] = lambda _source, namespace, name: (namespace, name)
    # Whether a source with this block takes several queries in one request.
    batches: Callable[[Any], bool] | None = None
    # Its readings count items, and say whether those in hand are among them. A user's own query cannot.
    is_queue: bool = False
    # Its readings can name the pods that have work in hand.
    finds_busy_pods: bool = False

    @property
    def name(self) -> str:
        """The attribute of its blocks: the module azure_queue has the field azureQueue."""
        return self.module.rpartition(".")[2]
