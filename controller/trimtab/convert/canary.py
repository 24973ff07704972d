"""Flagger's Canaries, which name an autoscaler and copy it."""

from trimtab.convert.draft import Draft
from trimtab.convert.inputs import Inputs


class Canaries:
    def __init__(self, inputs: Inputs) -> None:
        self._by_autoscaler = {
            (
                inputs.namespace_of(canary),
                str(canary.get("spec", "autoscalerRef", "kind") or "HorizontalPodAutoscaler"),
                str(canary.get("spec", "autoscalerRef", "name")),
            ): canary
            for canary in inputs.all("Canary")
            if canary.group == "flagger.app"
        }

    def remark_on(self, draft: Draft) -> None:
        kind, name = draft.manifest.kind, draft.metadata.name
        if canary := self._by_autoscaler.get((draft.namespace, kind, name)):
            draft.remark(
                ("metadata", "name"),
                f"Flagger's {canary.title} names this {kind}, copies it for the primary workload, and cannot name an"
                f" Autoscaler; keep this one a {kind}",
            )
