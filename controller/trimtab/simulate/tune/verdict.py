"""What a search found, in words."""

import math
from collections.abc import Iterator

from trimtab.simulate.course import Score
from trimtab.simulate.inputs import Inputs
from trimtab.simulate.output.words import amount, clock, duration, percent
from trimtab.simulate.tune.limits import Limits
from trimtab.simulate.tune.search import Tuning
from trimtab.simulate.tune.settings import Settings


def verdict(tuning: Tuning, inputs: Inputs, split: float, limits: Limits, held_out_limits: Limits) -> Iterator[str]:
    trace, (fitted, held_out) = inputs.trace, tuning.tuned
    best = _in_words(tuning.best) if tuning.best else "the given spec"
    yield (
        f"Fitted on the first {duration(split - trace.start)} with {len(tuning.trials)} replays. "
        f"The {duration(trace.end - split)} from {clock(split)} UTC are held out."
    )
    if len(periods := sorted({trial.period for trial in tuning.trials})) > 1:
        yield f"Most decided every {periods[-1]} s; the finalists and the table use the spec's {periods[0]} s."

    timed = math.isfinite(limits.seconds_short)
    and_time = f" and time short within {duration(limits.seconds_short)} on the fitted part" if timed else ""
    goal, noun = f"unserved load within {percent(limits.unserved)}{and_time}", "limits" if timed else "limit"
    if not tuning.found:
        yield f"Nothing that was tried keeps {goal}."
        yield f"The closest has {_shortage(fitted)}: {best}."
        yield _cause(inputs, split, "--max-unserved" if fitted.unserved > limits.unserved else "--max-time-short")
        return

    yield f"Cheapest with {goal}: {best}."
    if held_out_limits.met_by(held_out):
        yield f"It meets the {noun} on the held-out part too, with {_shortage(held_out)}."
    else:
        over = "--max-unserved" if held_out.unserved > limits.unserved else "--max-time-short"
        yield (
            f"It misses the {noun} on the held-out part, with {_shortage(held_out)}. "
            f"Use a longer trace, or a lower {over} as a margin."
        )
    before, after = (sum(part.seconds_short for part in scores) for scores in (tuning.given, tuning.tuned))
    if after > before:
        remedy = "" if timed else " --max-time-short limits that."
        yield f"Over the whole trace, time short rises from {duration(before)} to {duration(after)}.{remedy}"
    if tuning.safer:
        settings, (safer, _) = tuning.safer
        extra = percent(round(safer.replica_hours / fitted.replica_hours - 1, 3))
        yield f"Safer, for {extra} more replica-hours: {_in_words(settings)}. Its fitted part has {_shortage(safer)}."


def _shortage(score: Score) -> str:
    return f"{percent(score.unserved)} unserved and {duration(score.seconds_short)} short"


def _in_words(settings: Settings) -> str:
    family, target = settings
    return (
        f"a target of {target}{'%' if isinstance(target, int) else ' per pod'}, "
        f"windows of {family.up_window} s up and {family.down_window} s down, "
        f"and {'a' if family.forecast else 'no'} forecast"
    )


def _cause(inputs: Inputs, split: float, option: str) -> str:
    most, peak = inputs.subjects[0].spec.max_replicas, float(inputs.trace.until(split).values.max())
    if peak > most * inputs.workload.capacity:
        return f"The peak of {amount(peak)} is more than maxReplicas {most} can serve: raise that, or {option}."
    return f"Try a higher minReplicas, a schedule, looser scale-up policies or caps, or a higher {option}."
