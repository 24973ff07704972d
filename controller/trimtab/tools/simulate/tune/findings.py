"""What a search found, in words: the saving and the risk first, and then the grounds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from trimtab.api.autoscaler import AutoscalerSpec
from trimtab.manifests.manifest import Manifest
from trimtab.tools.simulate import words
from trimtab.tools.simulate.trace import ReplayScore
from trimtab.tools.simulate.tune.search import Limits, Scores, Tuning
from trimtab.tools.simulate.tune.space import Candidate, Family, SearchSpace
from trimtab.tools.simulate.tune.subject import TunedObject
from trimtab.tools.simulate.words import amount, clock, duration, percent, significant, table
from trimtab.tools.simulate.workload import target_load

_WIDTH, _HEIGHT = 64, 12
_RANKING = ("Workload", "Pods", "If tuned", "Saving", "Cores saved", "Unserved", "If tuned", "Recorded")
_SHORT_NAMES = {"HorizontalPodAutoscaler": "hpa"}


@dataclass(frozen=True)
class SearchReport:
    subject: TunedObject
    space: SearchSpace
    tuning: Tuning
    # Where the held-out part begins.
    split: float
    held_out_limits: Limits
    # That of --sync-period.
    period: int | None

    def text(self) -> str:
        inputs, named, limit = self.subject.inputs, _named(self.tuning), self.tuning.limits.unserved
        points = [("f", score) for score in _scores_of(self.tuning, forecast=True)]
        points += [(".", score) for score in _scores_of(self.tuning, forecast=False)]
        points += [(name[0].upper(), scores.fitted) for name, scores in named.items()]
        marks = [f"{name[0].upper()} {name}" for name in named]
        key = "   ".join([". reacting", *["f with a forecast"] * self.space.may_forecast, *marks, "- limit"])
        rows = [("Spec", *words.SCORE_HEADINGS), *((name, *cells) for name, cells in _rows(self.tuning))]
        parts = [
            "\n".join(f"{label:<8}{sentence}" for label, sentence in self._summary()),
            table(rows),
            f"{text_plot(points, limit)}\n{'':12}{key}" if any(score.unserved for _, score in points) else "",
            "\n".join([*words.setting(inputs.trace, inputs.workload), *self._method()]),
            "\n".join(" ".join(each.split()) for each in self._notes()),
        ]
        return "\n\n".join(filter(None, parts))

    def write_report(self, path: Path, manifest: str, patch: str) -> None:
        from trimtab.tools.simulate import pages  # matplotlib is slow to load

        pins = {name: scores.fitted for name, scores in _named(self.tuning).items()}
        reacting, forecasting = (_scores_of(self.tuning, forecast=each) for each in (False, True))
        pages.write_page(
            path,
            "tuning.html",
            inputs=self.subject.inputs,
            notes=[],
            verdict=[sentence for _, sentence in self._summary()],
            grounds=[*self._method(), *self._notes()],
            rows=_rows(self.tuning),
            chart=pages.trade_off(reacting, forecasting, pins, self.tuning.limits.unserved),
            manifest=manifest,
            patch=patch,
        )

    def _summary(self) -> Iterator[tuple[str, str]]:
        tuning, limits = self.tuning, self.tuning.limits
        if not tuning.found:
            best = _in_words(tuning.best) if tuning.best else "the given spec"
            yield "Saving:", "No spec meets the limits."
            yield "Risk:", f"Nothing that was tried keeps {self._goal}."
            yield "", f"The closest has {_shortage(tuning.tuned.fitted)}: {best}."
            yield (
                "",
                self._cause("--max-unserved" if tuning.tuned.fitted.unserved > limits.unserved else "--max-time-short"),
            )
            return
        for label, sentences in (("Saving:", self._saving()), ("Risk:", self._risk()), ("Change:", self._change())):
            yield from (("" if index else label, sentence) for index, sentence in enumerate(sentences))

    def _saving(self) -> Iterator[str]:
        """On the held-out part, since the search has not seen it."""
        given, tuned = self.tuning.given.held_out, self.tuning.tuned.held_out
        if not self.tuning.best:
            yield "The given spec is the cheapest that was found."
            return
        change = tuned.replica_hours - given.replica_hours
        share = f"{percent(round(abs(change) / given.replica_hours, 3))} " if given.replica_hours else ""
        hours = f"{words.score_cells(given)[0]} to {words.score_cells(tuned)[0]}"
        more = "more" if change > 0 else "fewer"
        yield f"The tuned spec takes {share}{more} replica-hours on the held-out part ({hours})."
        if self.subject.cores:
            pods = abs(change) * 3600 / (self.subject.inputs.trace.end - self.split)
            yield f"On average that is {pods:,.1f} {more} pods, which request {pods * self.subject.cores:,.1f} cores."
        if change > 0 and not self.tuning.limits.met_by(self.tuning.given.fitted):
            yield f"The given spec misses the limits: it does not keep {self._goal}."
        elif change > 0 and not self.space.holds_given:
            yield "The given spec has less headroom or a shorter window than you asked for."

    def _risk(self) -> Iterator[str]:
        tuning, limits = self.tuning, self.held_out_limits
        given, tuned = tuning.given.held_out, tuning.tuned.held_out
        if tuning.best:
            yield (
                f"Unserved load goes from {percent(given.unserved)} to {percent(tuned.unserved)} there, "
                f"and time short from {duration(given.seconds_short)} to {duration(tuned.seconds_short)}."
            )
        is_timed = math.isfinite(limits.seconds_short)
        noun = "limits" if is_timed else "limit"
        if limits.met_by(tuned):
            yield f"It meets the {noun} on the held-out part too{'' if tuning.best else f', with {_shortage(tuned)}'}."
        else:
            over = "--max-unserved" if tuned.unserved > limits.unserved else "--max-time-short"
            yield (
                f"It misses the {noun} on the held-out part, with {_shortage(tuned)}. "
                f"Use a longer trace, or a lower {over} as a margin."
            )
        before, after = (sum(part.seconds_short for part in scores) for scores in (tuning.given, tuning.tuned))
        if after > before:
            remedy = "" if is_timed else " --max-time-short limits that."
            yield f"Over the whole trace, time short rises from {duration(before)} to {duration(after)}.{remedy}"
        if tuning.best and not self.subject.guesses_capacity:
            yield from self._room_for_a_jump(tuning.best)
        if self.subject.guesses_capacity:
            yield "What a pod can serve is a guess, so the target is not raised. Pass --capacity to find more."

    def _room_for_a_jump(self, best: Candidate) -> Iterator[str]:
        """The risk that the trace may not show."""
        workload, spec = self.subject.inputs.workload, self.subject.replayed.spec
        specs = spec, AutoscalerSpec.model_validate(self.space.applied(best, spec))
        old, new = (workload.capacity / target_load(each.effective_metrics[0].block, workload) - 1 for each in specs)
        if new < old:
            yield f"Pods on target can take a sudden rise of {new:.0%}, where they could take {old:.0%}."
        if (delay := best.family.up_window - spec.up.window) > 0:
            yield f"Every scale-up comes {duration(delay)} later."

    def _change(self) -> Iterator[str]:
        if best := self.tuning.best:
            spec = self.subject.replayed.spec
            target = spec.effective_metrics[0].block.target
            own = Family(spec.down.window, spec.up.window, bool(spec.forecast))
            yield f"To {_in_words(best)}."
            yield f"From {_in_words(Candidate(own, target.average_utilization or str(target.average_value)))}."
        if self.tuning.safer:
            settings, (safer, _) = self.tuning.safer
            extra = percent(round(safer.replica_hours / self.tuning.tuned.fitted.replica_hours - 1, 3))
            yield f"Safer, for {extra} more replica-hours: {_in_words(settings)}."
            yield f"Its fitted part has {_shortage(safer)}."

    @property
    def _goal(self) -> str:
        unserved, seconds = self.tuning.limits
        and_time = f" and time short within {duration(seconds)} on the fitted part" if math.isfinite(seconds) else ""
        return f"unserved load within {percent(unserved)}{and_time}"

    def _cause(self, option: str) -> str:
        inputs, most = self.subject.inputs, self.subject.replayed.spec.max_replicas
        if (peak := float(inputs.trace.until(self.split).values.max())) > most * inputs.workload.capacity:
            return f"The peak of {amount(peak)} is more than maxReplicas {most} can serve: raise that, or {option}."
        return f"Try a higher minReplicas, a schedule, looser scale-up policies or caps, or a higher {option}."

    def _method(self) -> Iterator[str]:
        trace, space, (coarse, exact) = self.subject.inputs.trace, self.space, self.tuning.periods
        yield (
            f"Fitted on the first {duration(self.split - trace.start)} with {self.tuning.replays} replays, to keep "
            f"{self._goal}. The {duration(trace.end - self.split)} from {clock(self.split)} UTC are held out."
        )
        yield (
            f"No target above {_target_in_words(space.targets[-1])} was tried (--headroom), "
            f"and no scale-down window under {space.least_window} s (--least-window)."
        )
        if coarse != exact:
            yield f"Most replays decided every {coarse} s. The finalists and the table use {exact} s."
        if self.period:
            yield f"The period of {self.period} s is only the replays'. The spec keeps its own."

    def _notes(self) -> Iterator[str]:
        yield from (f"Assumed: {each}" for each in self.subject.assumed)
        yield from (f"Note: {each}" for each in self.subject.inputs.remarks)


class Prospect(NamedTuple):
    """What tuning promises for one workload."""

    manifest: Manifest
    given: ReplayScore
    tuned: ReplayScore
    # The length of its trace, and what a pod requests.
    hours: float
    cores: float
    is_within_limits: bool

    @property
    def pods_saved(self) -> float:
        return (self.given.replica_hours - self.tuned.replica_hours) / self.hours


def ranking(prospects: Sequence[Prospect]) -> str:
    """By the cores that could be saved, and then by pods. What cannot keep the limits promises nothing."""
    rows: list[Sequence[str]] = [_RANKING]
    for each in sorted(prospects, key=lambda it: (not it.is_within_limits, -it.pods_saved * it.cores, -it.pods_saved)):
        manifest, pods = each.manifest, each.given.replica_hours / each.hours
        saving = (
            f"{pods - each.pods_saved:,.1f}",
            f"{each.pods_saved / pods:.0%}" if pods else "-",
            f"{each.pods_saved * each.cores:,.1f}" if each.cores else "-",
        )
        rows.append(
            (
                f"{manifest.namespace} {_SHORT_NAMES.get(manifest.kind, manifest.kind.lower())}/{manifest.name}",
                f"{pods:,.1f}",
                *(saving if each.is_within_limits else ("-", "over limit", "-")),
                *(f"{significant(100 * score.unserved, 2)}%" for score in (each.given, each.tuned)),
                duration(each.hours * 3600),
            )
        )
    return table(rows)


def text_plot(points: Sequence[tuple[str, ReplayScore]], limit: float) -> str:
    """Each point is a character and a score. Later ones cover earlier ones."""
    top = max(limit, *(score.unserved for _, score in points)) or 0.01
    cheapest, dearest = (pick(score.replica_hours for _, score in points) for pick in (min, max))

    def row_of(share: float) -> int:
        return round((1 - share / top) * _HEIGHT)

    grid = [["-" if row == row_of(limit) else " "] * _WIDTH for row in range(_HEIGHT + 1)]
    for mark, score in points:
        column = round((score.replica_hours - cheapest) / (dearest - cheapest or 1) * (_WIDTH - 1))
        grid[row_of(score.unserved)][column] = mark

    labels = {row_of(share): percent(share) for share in (0, top, limit)}
    lines = [f"{labels.get(row, ''):>10} |{''.join(cells)}".rstrip() for row, cells in enumerate(grid)]
    left, right = amount(cheapest), amount(dearest)
    axis = f"{'':>12}{left}{'replica-hours'.center(_WIDTH - len(left) - len(right))}{right}"
    return "\n".join([f"{'unserved':>10}", *lines, f"{'':>10} +{'-' * _WIDTH}", axis])


def _shortage(score: ReplayScore) -> str:
    return f"{percent(score.unserved)} unserved and {duration(score.seconds_short)} short"


def _in_words(settings: Candidate) -> str:
    family, target = settings
    return (
        f"a target of {_target_in_words(target)}, "
        f"windows of {family.up_window} s up and {family.down_window} s down, "
        f"and {'a' if family.forecast else 'no'} forecast"
    )


def _target_in_words(target: int | str) -> str:
    return f"{target}{'%' if isinstance(target, int) else ' per pod'}"


def _named(tuning: Tuning) -> dict[str, Scores]:
    named = {"given": tuning.given}
    if tuning.best:
        named["tuned" if tuning.found else "closest"] = tuning.tuned
    if tuning.safer:
        named["safer"] = tuning.safer.scores
    return named


def _rows(tuning: Tuning) -> list[tuple[str, tuple[str, ...]]]:
    return [
        (f"{name}, {part} part", words.score_cells(scores[index]))
        for index, part in enumerate(("fitted", "held-out"))
        for name, scores in _named(tuning).items()
    ]


def _scores_of(tuning: Tuning, *, forecast: bool) -> list[ReplayScore]:
    """Leaves out the trials far above the limit, which would flatten the chart."""
    worst = max(5 * tuning.limits.unserved, tuning.given.fitted.unserved, 2 * tuning.tuned.fitted.unserved) or 1.0
    scores = [each.score for each in tuning.trials if each.settings and each.settings.family.forecast == forecast]
    return [score for score in scores if score.unserved <= worst]
