"""What `convert` says on standard error."""

from collections import defaultdict
from collections.abc import Iterator

from trimtab.convert.conversion import Result
from trimtab.convert.draft import Remark

_MOST_NAMES = 10


def report(result: Result) -> Iterator[str]:
    """Remarks first, so that what was left out and the tally are what stays on the screen."""
    alike: defaultdict[tuple[object, str], list[Remark]] = defaultdict(list)
    for remark in dict.fromkeys(result.remarks):
        alike[remark.path, remark.message].append(remark)
    for first, *others in alike.values():
        yield f"note: {first.manifest.say(first.path, first.message)}"
        names = [other.manifest.full_name for other in others]
        if len(names) > _MOST_NAMES:
            yield f"  and likewise {len(names):,} others, such as {', '.join(names[:3])}"
        elif names:
            yield f"  and likewise {', '.join(names)}"
    for error in result.left_out:
        for line in str(error).split("\n"):
            yield f"left out: {line}"
    if not result.converted and not result.left_out:
        yield "Found no HorizontalPodAutoscaler, ScaledObject or ScaledJob."
    else:
        yield f"Converted {result.converted}, left out {len(result.left_out)}."
    if result.other_kinds:
        yield f"Passed over: {', '.join(f'{count} {kind}' for kind, count in sorted(result.other_kinds.items()))}."
