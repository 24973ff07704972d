"""An Autoscaler's events: one for each change, and one for each problem when it begins."""

from trimtab.api.reasons import Reason
from trimtab.cluster.client import FIELD_MANAGER
from trimtab.cluster.events import EventRecorder, Subject
from trimtab.reconcilers.autoscaler.conditions import fallback_in_words, problems
from trimtab.reconcilers.autoscaler.outcome import Outcome


def record_change(recorder: EventRecorder, subject: Subject, before: int, after: int, why: str) -> None:
    recorder.normal(subject, Reason.SUCCESSFUL_RESCALE, f"New size: {after} (was {before}); reason: {why}")


def record_new_problems(recorder: EventRecorder, subject: Subject, before: Outcome | None, outcome: Outcome) -> None:
    found = problems(outcome)
    if not found:
        return
    known = {problem.reason for problem in problems(before)} if before else set()
    for reason, message in found:
        if reason not in known:
            recorder.warning(
                subject, Reason.FAILED_RESCALE if reason is Reason.FAILED_UPDATE_SCALE else reason, message
            )

    fallback = fallback_in_words(outcome.decision) if outcome.decision else ""
    if fallback and not (before and before.decision and fallback_in_words(before.decision)):
        recorder.warning(subject, Reason.FALLBACK_ACTIVATED, fallback)


def record_overwrite(recorder: EventRecorder, subject: Subject, manager: str | None, before: int, after: int) -> None:
    writer = "another writer" if manager in (None, FIELD_MANAGER) else f"another writer (field manager {manager})"
    advice = "if it keeps doing so, remove replicas from the manifest that it applies"
    recorder.warning(
        subject, Reason.REPLICAS_OVERWRITTEN, f"{writer} changed replicas from {before} to {after}; {advice}"
    )
