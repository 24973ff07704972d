"""The fleet at a glance: a row for each scaler, those with a problem first, and then what needs attention."""

from collections.abc import Iterator, Sequence

from trimtab.terminal import duration, plural, some_of, table, wrapped
from trimtab.tools.views.assessment import CANNOT_TELL, Assessment, no_leader_in_words

# On a narrow terminal these give way, in this order.
_OPTIONAL_COLUMNS = ("TARGET", "RANGE")
_MOST_NAMES = 10


def fleet_lines(
    fleet: Sequence[Assessment],
    width: int,
    *,
    namespaces: bool,
    notices: Sequence[str] = (),
    only_problems: bool = False,
) -> list[str]:
    """`notices` go above the table, such as the freezes and pins in force."""
    no_leader = no_leader_in_words((each.leadership for each in fleet), fleet[0].now)
    lines = [line for text in no_leader for line in (*wrapped("", text, width), "")]
    if notices:
        lines += [*(line for text in notices for line in wrapped("", text, width)), ""]
    problems = [each for each in fleet if each.is_problem]
    others = [each for each in fleet if not each.is_problem]
    if only_problems and not problems:
        return [*lines, f"No problems in {plural(len(fleet), 'scaler')}."]
    lines += _table_and_concerns(problems if only_problems else problems + others, width, namespaces)
    if problems and others:
        tally = f"{len(problems)} of {len(fleet)} {'needs' if len(problems) == 1 else 'need'} attention."
        lines += ["", *wrapped("", tally if only_problems else f"{tally} --problems leaves out the rest.", width)]
    return lines


def _table_and_concerns(fleet: Sequence[Assessment], width: int, namespaces: bool) -> list[str]:
    rows = [_row(each) for each in fleet]
    columns = list(rows[0])
    if not namespaces:
        columns.remove("NAMESPACE")
    if not any(each.shadow for each in fleet):
        columns.remove("AGREES")
    if not any(each.is_old for each in fleet):
        columns.remove("DECIDED")
    lines = _table(rows, columns)
    for optional in _OPTIONAL_COLUMNS:
        if max(map(len, lines)) > width:
            columns.remove(optional)
            lines = _table(rows, columns)

    for title, concerns in _paragraphs(fleet, namespaces):
        lines += ["", *wrapped("", title, width)]
        lines += [line for concern in concerns for line in wrapped("  - ", concern, width)]
    if any(each.is_old and not each.has_no_leader for each in fleet):
        lines += ["", *wrapped("* ", f"Old. {CANNOT_TELL}", width)]
    return lines


def _paragraphs(fleet: Sequence[Assessment], namespaces: bool) -> Iterator[tuple[str, list[str]]]:
    def name(each: Assessment) -> str:
        return f"{each.namespace}/{each.name}" if namespaces else each.name

    by_failure: dict[str | None, list[Assessment]] = {}
    for each in fleet:
        by_failure.setdefault(each.metric_failure, []).append(each)
    outages = {cause: hit for cause, hit in by_failure.items() if cause and len(hit) > 1}
    for cause, hit in outages.items():
        longest = duration((hit[0].now - min(each.failing_since for each in hit)).total_seconds())
        names = some_of([name(each) for each in hit], _MOST_NAMES)
        fallbacks = sum(each.condition("FallbackActive", "True") is not None for each in hit)
        effect = f"a fallback applies to {fallbacks} of them" if fallbacks else "none of them scales down meanwhile"
        yield f"{len(hit)} cannot read a metric, for up to {longest}: {names}", [cause, effect]
    for each in fleet:
        own = each.concerns_beside_failure if each.metric_failure in outages else each.concerns
        if concerns := own + _past_disagreements(each):
            yield name(each), concerns


def _table(rows: list[dict[str, str]], columns: list[str]) -> list[str]:
    return table([columns, *([row[column] for column in columns] for row in rows)])


def _row(each: Assessment) -> dict[str, str]:
    current, desired = each.status.get("currentReplicas", "-"), each.status.get("desiredReplicas", "-")
    age = duration((each.now - each.decided_at).total_seconds()) if each.decided_at else "-"
    ready = f" ({each.status['pods']['ready']} ready)" if "pods" in each.status else ""
    ready += f" +{each.status['draining']['count']} draining" if "draining" in each.status else ""
    return {
        "NAMESPACE": each.namespace,
        "NAME": each.name,
        "TARGET": each.target,
        "MODE": each.mode,
        "REPLICAS": (f"{current}" if current == desired else f"{current}->{desired}") + ready,
        "RANGE": f"{each.spec.get('minReplicas', 1)}-{each.spec.get('maxReplicas')}",
        "STATE": each.state,
        "AGREES": each.agreement or "-",
        "DECIDED": (age if each.has_no_leader else f"{age}*") if each.is_old else "-",
    }


def _past_disagreements(each: Assessment) -> list[str]:
    shadow = each.shadow or {}
    changes = shadow.get("hpaChanges", 0)
    unmatched = changes - shadow.get("agreedChanges", 0)
    return (
        [f"would not have made {unmatched} of {each.rival_in_words}'s changes ({changes} in all)"] if unmatched else []
    )
