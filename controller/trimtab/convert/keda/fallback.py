"""KEDA's fallback, as the `fallback` of each metric that can have one."""

from trimtab.convert.draft import Draft, Json
from trimtab.convert.keda.spec import HPA_PERIOD, Fallback

_PATH = ("spec", "fallback")
_HOLDS = "a failed metric holds the count"


def convert_fallback(fallback: Fallback, polling_interval: int, blocks: list[Json], draft: Draft) -> None:
    if not blocks:
        draft.remark(_PATH, "dropped; cpu, memory and cron triggers have no fallback")
    elif fallback.behavior == "currentReplicas":
        draft.remark(_PATH, f"needs no setting, since {_HOLDS}")
    elif fallback.behavior == "currentReplicasIfLower" or fallback.replicas == 0:
        draft.remark(_PATH, f"dropped; it could only remove replicas, and in Trimtab {_HOLDS}")
    else:
        # KEDA falls back on the first failure past the threshold, and counts its own polls as well as its HPA's.
        seconds = round(fallback.failure_threshold / (1 / HPA_PERIOD + 1 / polling_interval))
        for block in blocks:
            block["fallback"] = {"replicas": fallback.replicas, "failureDurationSeconds": seconds}
        message = f"more than {fallback.failure_threshold} failures in a row become {seconds} s of failure"
        if fallback.behavior != "currentReplicasIfHigher":
            message += f"; a count above {fallback.replicas} is then held, where KEDA would lower it"
        draft.remark(_PATH, message)
