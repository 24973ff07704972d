"""A Formula metric's value, from the readings of the metrics that it names."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from trimtab.api.metrics import NAME, PER_POD_INPUT_TYPES, PER_POD_TYPES, FormulaMetric, MetricSpec
from trimtab.concurrency.budgets import PanicError, charged_namespace, metered, panics_as_errors
from trimtab.decide.observation import Failure, NotRead, Reading, Sample, fault_of
from trimtab.sources.interface import import_library, library
from trimtab.sources.languages import parsed_once
from trimtab.sources.replies import ReadError
from trimtab.sources.samples import to_amount

_DEEPEST = 32
_NO_SAMPLE = Failure("the pod has no sample")
_WORD = re.compile(
    rf"(?P<name>{NAME})(?P<default>\s*\.\s*orValue\s*\()?|(?P<call>[A-Za-z_]\w*)"
    r"|(?P<number>([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?)|//|\S"
)


def _strict(function: Callable[..., float]) -> Callable[..., float]:
    """NaN and infinity pass through, so that they fail the metric."""
    return lambda *values: math.nan if any(map(math.isnan, values)) else float(function(*values))


_FUNCTIONS = {
    "min": _strict(lambda *values: min(values)),
    "max": _strict(lambda *values: max(values)),
    "abs": _strict(abs),
    "ceil": _strict(math.ceil),
    "floor": _strict(math.floor),
    "round": _strict(lambda value: math.copysign(math.floor(abs(value) + 0.5), value)),
}
_CEL = ("cel", "CEL", "formula", ("cel",))


class _Compiled(NamedTuple):
    program: Any
    # The metrics that appear somewhere with no default.
    required: frozenset[str]


async def read_formula(formula: FormulaMetric, read: Callable[[MetricSpec], Awaitable[Reading]], now: float) -> Reading:
    compiled = await parsed_once(formula, _compile, await library(*_CEL), formula.expression)
    _check_inputs(formula)
    readings = await asyncio.gather(*map(read, formula.inputs.values()))
    return await metered(
        charged_namespace(), _evaluate, compiled, dict(zip(formula.inputs, readings, strict=True)), now
    )


async def read_per_pod_formula(formula: FormulaMetric, read: Callable[[MetricSpec], Awaitable[Reading]]) -> Reading:
    """Its value for each pod, from that pod's own samples."""
    compiled = await parsed_once(formula, _compile, await library(*_CEL), formula.expression)
    _check_inputs(formula)
    readings = dict(zip(formula.inputs, await asyncio.gather(*map(read, formula.inputs.values())), strict=True))
    samples = {name: reading for name, reading in readings.items() if isinstance(reading, Mapping)}
    failures = {name: reading for name, reading in readings.items() if isinstance(reading, Failure)}
    for name, failure in failures.items():
        if name in compiled.required or not samples:
            raise ReadError(f"its input {name} failed: {failure.message}")
    values: dict[str, Sample | Failure] = {}
    for pod in sorted({pod for each in samples.values() for pod in each}):
        try:
            own = {name: each.get(pod, _NO_SAMPLE) for name, each in samples.items()}
            not_read = next((each for each in own.values() if isinstance(each, NotRead)), None)
            values[pod] = not_read or await metered(charged_namespace(), _evaluate, compiled, failures | own, now=0)
        except ReadError as error:
            values[pod] = error.failure
    return values


def check_formula(formula: FormulaMetric) -> None:
    """Raises what a reading would raise because of the expression alone."""
    compiled = _compile(import_library(*_CEL), formula.expression)
    _check_inputs(formula)
    # Values that no plausible expression cancels to 0 and then divides by.
    _execute(compiled, {name: math.pi**power for power, name in enumerate(formula.inputs, 1)}, {})


def _check_inputs(formula: FormulaMetric) -> None:
    for name in formula.names:
        if name not in formula.inputs:
            raise ReadError(f"no metric has the name {name}")
        kind = formula.inputs[name].type
        if kind in PER_POD_INPUT_TYPES and not formula.is_per_pod:
            raise ReadError(f"{name} is per pod, so every other input must be a per-pod gauge too")
        if kind in (*PER_POD_TYPES, "Formula") and kind not in PER_POD_INPUT_TYPES:
            raise ReadError(f"{name} is per pod and no gauge, or is a formula, and so cannot be an input")
    needs_a_total = formula.goal.form != "AverageValue" or formula.activation_threshold is not None or formula.fallback
    if formula.is_per_pod and needs_a_total:
        raise ReadError("its inputs are per pod, so it takes an AverageValue, and no activationThreshold or fallback")
    if not formula.inputs:
        raise ReadError("the expression names no metric")


def _evaluate(compiled: _Compiled, readings: Mapping[str, Reading], now: float) -> Sample:
    samples, failures = {}, {}
    for name, reading in readings.items():
        assert isinstance(reading, Sample | Failure)
        # The result is as old as its oldest input, so staleness is left to the decision.
        fault = reading if isinstance(reading, Failure) else fault_of(reading, reading.time, 0)
        if fault:
            failures[name] = f"its input {name} failed: {fault.message}"
        elif isinstance(reading, Sample):
            samples[name] = reading
    for name in failures:
        if name in compiled.required:
            raise ReadError(failures[name])

    value = _execute(compiled, {name: sample.amount / 1000 for name, sample in samples.items()}, failures)
    notes = [f"{name} has failed, so its default applies" for name in failures]
    notes += [f"{name}: {sample.note}" for name, sample in samples.items() if sample.note]
    return Sample(
        to_amount(value),
        min((sample.time for sample in samples.values()), default=now),
        max((sample.window for sample in samples.values()), default=0.0),
        parts=tuple((name, sample.amount) for name, sample in samples.items()),
        note="; ".join(notes) or None,
        doubt=next((f"its input {name}: {sample.doubt}" for name, sample in samples.items() if sample.doubt), None),
        workers_by_input=tuple((name, sample.workers) for name, sample in samples.items() if sample.workers),
        uses_default=bool(failures),
        changes_at=min((sample.changes_at for sample in samples.values() if sample.changes_at), default=None),
    )


def _execute(compiled: _Compiled, values: Mapping[str, float], failures: Mapping[str, str]) -> float:
    variables: dict[str, Any] = {f"has_{name}": name in values for name in (*values, *failures)}
    variables |= {f"value_{name}": value for name, value in values.items()}
    try:
        with panics_as_errors():
            value = compiled.program.execute(variables | _FUNCTIONS)
    except Exception:
        cause = "the expression mixes numbers with conditions, or gives a function what it cannot take"
        raise ReadError(next(iter(failures.values()), cause)) from None
    if not isinstance(value, float):
        raise ReadError("the expression gives true or false; make it a number, as in a > 5 ? 1 : 0")
    return value


def _compile(cel: Any, expression: str) -> _Compiled:
    """Writes every number as a double, since CEL does not mix types, and `a.orValue(b)` as a condition."""
    words, required = [], set()
    # For each open bracket, whether it holds a default.
    brackets: list[bool] = []
    for found in _WORD.finditer(expression):
        word, name = found[0], found["name"]
        if found["default"]:
            word = f"(has_{name} ? value_{name} :"
            brackets.append(True)
        elif name and name not in ("true", "false"):
            word = f"value_{name}"
            required |= set() if any(brackets) else {name}
        elif found["number"]:
            if math.isinf(float(word)):
                raise ReadError(f"the number {word} is too large")
            word = repr(float(word))
        elif word in ("//", ".") or (found["call"] and word not in _FUNCTIONS):
            raise ReadError(f"the expression has {word}; it may use only {', '.join(_FUNCTIONS)} and NAME.orValue")
        elif word == "(":
            brackets.append(False)
        elif word == ")":
            del brackets[-1:]
        if len(brackets) > _DEEPEST:
            raise ReadError(f"the expression has more than {_DEEPEST} levels of brackets")
        # A sign such as <= is two words here, so only the blanks that were written are kept.
        words += [" " * expression[found.start() - 1].isspace(), word]
    try:
        with panics_as_errors():
            return _Compiled(cel.compile("".join(words)), frozenset(required))
    except (ValueError, PanicError) as error:
        fault = re.search(r"Syntax error: (.*?)( expecting.*)?$", str(error), re.MULTILINE)
        why = re.sub(r"\b(value|has)_", "", fault[1])[:200] if fault else "check its numbers and signs"
        raise ReadError(f"the expression does not parse: {why}") from None
