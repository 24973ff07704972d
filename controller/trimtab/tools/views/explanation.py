"""One Autoscaler: why this many, and when will it change?"""

from collections.abc import Iterator

from trimtab.terminal import clock, duration, moment, relative, wrapped
from trimtab.tools.views.assessment import CANNOT_TELL, Assessment, Json, no_leader_in_words
from trimtab.tools.views.timeline import timeline

_Entry = tuple[str, str]
_WHAT_ENDS = {
    "Metric": "a failing metric's fallback applies",
    "Stabilize": "the window lets go, if the metrics stay as they are",
    "RateLimit": "the policy allows the next step",
    "Bounds": "the schedule that holds the count ends",
    "BusyPods": "at the latest, a busy pod may go; one that falls idle may go at once",
}


def explanation_lines(it: Assessment, width: int) -> list[str]:
    sections = {
        f"{it.namespace}/{it.name}: {it.target}, {it.mode}, {it.state}": _overview(it),
        "Needs attention": (("  - ", concern) for concern in it.concerns if concern != _summary(it)),
        "Steps, and the count after each": _steps(it),
        "When it will change": _outlook(it),
        "Forecast": _forecast(it),
        "Beside the HPA": _comparison(it),
        "The last day": timeline(it.day, it.now),
        "Recent changes": _changes(it),
    }
    lines = [line for text in no_leader_in_words([it.leadership], it.now) for line in ("", *wrapped("", text, width))]
    for title, entries in sections.items():
        if body := [line for lead, text in entries for line in wrapped(lead, text, width)]:
            lines += ["", *wrapped("", title, width), *body]
    return lines[1:]


def _summary(it: Assessment) -> str | None:
    summary: str | None = it.status.get("decision", {}).get("summary")
    return summary


def _overview(it: Assessment) -> Iterator[_Entry]:
    if it.decided_at is None:
        yield "  ", "No decision yet."
        return
    current, desired = it.status.get("currentReplicas"), it.status.get("desiredReplicas")
    if current == desired:
        count = f"{current}"
    elif it.mode == "Shadow":
        count = f"{current}; would set {desired}, but Shadow never writes"
    elif it.condition("AbleToScale", "False"):
        count = f"{current}; wants {desired}, but cannot set it"
    else:
        count = f"{current} -> {desired}"
    if it.is_job_scaler:
        yield "  Jobs      ", f"{count} unfinished, {it.status.get('startingJobs', 0)} of them not ready yet"
    else:
        yield "  Replicas  ", count
    if pods := it.status.get("pods"):
        yield "  Pods      ", f"{pods['existing']} of {pods['wanted']} exist, {pods['ready']} ready"
    if draining := it.status.get("draining"):
        until = clock(moment(draining["until"]), it.now)
        yield "  Draining  ", f"{_examples(draining)}; each ends with its work, and is killed by {until}"
    yield "  Because   ", _summary(it) or ""
    old = f". That is old. {CANNOT_TELL}" if it.is_old and not it.has_no_leader else ""
    yield "  Decided   ", clock(it.decided_at, it.now) + old
    if it.is_made_for_keda:
        yield "  Made from ", f"{'ScaledJob' if it.is_job_scaler else 'ScaledObject'} {it.name}; make any edit there"


def _steps(it: Assessment) -> Iterator[_Entry]:
    stage_width = max((len(step["stage"]) for step in it.steps), default=0)
    count_width = max((len(str(step.get("replicas", "-"))) for step in it.steps), default=0)
    for step in it.steps:
        lead = f"  {step['stage']:<{stage_width}}  {step.get('replicas', '-'):>{count_width}}  "
        yield lead, step["message"] + (f", until {clock(moment(step['until']), it.now)}" if "until" in step else "")
        for group in step.get("leftOut", ()):
            yield " " * len(lead), _left_out(group)


def _left_out(group: Json) -> str:
    count = group["count"]
    return f"left out {count} pod{'' if count == 1 else 's'} ({group['why']}): {_examples(group)}"


def _examples(group: Json) -> str:
    more = group["count"] - len(group["examples"])
    return ", ".join(group["examples"]) + (f" and {more} more" if more > 0 else "")


def _outlook(it: Assessment) -> Iterator[_Entry]:
    if it.has_no_leader:
        yield "  ", "Not until a controller leads again."
    elif it.steps:
        yield from _outlook_with_a_leader(it)


def _outlook_with_a_leader(it: Assessment) -> Iterator[_Entry]:
    if it.state == "Blocked":
        yield "  ", "The missing pods follow once what is in their way is put right. As for the count:"
    if held := it.override_step:
        yield "  ", f"At {clock(moment(held['until']), it.now)}, when the freeze or pin ends, or on its release."
        return
    if it.steps[0]["stage"] == "Mode":
        yield "  ", "When someone changes the spec or the count; no metric is read."
        return
    if it.is_job_scaler:
        yield from _job_outlook(it)
        return
    if it.condition("AbleToScale", "False"):
        yield "  ", "Not until the fault above is put right."
        return
    if it.mode == "Shadow":
        yield "  ", "Trimtab changes nothing until spec.mode is Active. As for what it would do:"
    holds = sorted((moment(step["until"]), step["stage"]) for step in it.steps if "until" in step)
    for until, stage in holds:
        overdue = " The status has not caught up." if until < it.now else ""
        yield "  ", f"At {clock(until, it.now)}, {_WHAT_ENDS.get(stage, f'the {stage} step changes')}.{overdue}"
    if it.condition("ScalingActive", "False"):
        yield "  ", "No replica is removed until every metric can be read."
    elif it.state == "AtMax":
        yield "  ", "It rises only if the cap does, and falls when the metrics ask for fewer."
    elif not holds:
        scheduled = ", or a schedule starts or ends" if it.spec.get("schedules") else ""
        yield "  ", f"When a metric asks for another count{scheduled}."


def _job_outlook(it: Assessment) -> Iterator[_Entry]:
    retries = [moment(step["until"]) for step in it.steps if "until" in step]
    if it.mode == "Shadow":
        yield "  ", "Trimtab starts no Job until spec.mode is Active."
    elif retries:
        yield "  ", f"At {clock(retries[0], it.now)}, one Job is tried again."
    elif it.condition("Ready", "False"):
        yield "  ", "When the fault above is put right."
    else:
        yield "  ", "When a Job finishes and makes room." if it.state == "AtMax" else "When there is more work."


def _forecast(it: Assessment) -> Iterator[_Entry]:
    forecast = it.status.get("forecast")
    if forecast and not any(step["stage"] == "Forecast" for step in it.steps):
        yield "  ", f"{forecast['state']}: {forecast['message']}"


def _comparison(it: Assessment) -> Iterator[_Entry]:
    shadow = it.shadow
    if shadow is None:
        if it.mode == "Shadow" and it.decided_at and not it.is_job_scaler:
            yield "  ", "No HPA scales this target, so there is nothing to compare with."
        return
    yield "  ", f"Compared with {shadow['hpa']} since {clock(moment(shadow['since']), it.now)}."
    if compared := shadow.get("comparedSeconds"):
        yield "  Time     ", f"agreed for {100 * shadow.get('agreedSeconds', 0) // compared}% of {duration(compared)}"
    agreed, changes = shadow.get("agreedChanges", 0), shadow.get("hpaChanges", 0)
    yield "  Changes  ", f"would have made {agreed} of its {changes}" if changes else "it has made none yet"
    for each in reversed(shadow.get("disagreements", [])):
        since = moment(each["since"])
        seconds = (moment(each["until"]) - since).total_seconds() if "until" in each else None
        length = ", and still" if seconds is None else f", for {duration(seconds)}" if seconds else ""
        counts = f"{it.rival_in_words.removeprefix('the ')} {each['hpaReplicas']}, Trimtab {each['trimtabReplicas']}"
        yield "  - ", f"{relative(since, it.now)}{length}: {counts}: {each['message']}"


def _changes(it: Assessment) -> Iterator[_Entry]:
    """For a JobScaler, and for a status that has no day yet."""
    changes = [] if it.day else it.status.get("recentChanges", [])[::-1]
    ages = [relative(moment(change["time"]), it.now) for change in changes]
    moves = [f"{change['fromReplicas']} -> {change['toReplicas']}" for change in changes]
    for age, move, change in zip(ages, moves, changes, strict=True):
        yield f"  {age:<{max(map(len, ages))}}  {move:<{max(map(len, moves))}}  ", change["message"]
