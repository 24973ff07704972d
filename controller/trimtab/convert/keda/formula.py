"""KEDA's scalingModifiers, as a Formula metric."""

from dataclasses import dataclass
from decimal import Decimal

from trimtab.convert.draft import Draft, Json
from trimtab.convert.keda.expression import FormulaError, translate
from trimtab.convert.keda.spec import ScaledObjectSpec, ScalingModifiers
from trimtab.convert.keda.targets import NOT_A_NUMBER, in_thousandths, plain_number, target_fields
from trimtab.convert.keda.triggers import PER_POD, SCHEDULES

_PATH = ("spec", "advanced", "scalingModifiers")


@dataclass(frozen=True)
class Formula:
    block: Json
    # The names of the triggers that it reads.
    inputs: frozenset[str]

    @classmethod
    def of(cls, spec: ScaledObjectSpec, draft: Draft) -> "Formula | None":
        given = spec.advanced.scaling_modifiers
        if given == ScalingModifiers():
            return None
        types = {each.name: each.type for each in spec.triggers if each.name and each.type not in PER_POD}
        with_defaults = spec.fallback is not None and spec.fallback.behavior == "scalingModifiers"
        try:
            term = translate(given.formula, types, with_defaults=with_defaults)
            if schedules := sorted(name for name in term.inputs if types[name] in SCHEDULES):
                raise FormulaError(f"reads the cron trigger {schedules[0]}, and a schedule is a floor, not a value")
        except FormulaError as error:
            raise draft.manifest.error((*_PATH, "formula"), str(error)) from None
        if "??" in given.formula:
            draft.remark(
                (*_PATH, "formula"),
                "a default now applies from a trigger's first failure, not after failureThreshold"
                if with_defaults
                else "its defaults are dropped; KEDA uses them only with fallback.behavior: scalingModifiers",
            )
        return cls({"expression": term.text, **_target(given, draft)}, term.inputs)


def _target(given: ScalingModifiers, draft: Draft) -> Json:
    threshold = in_thousandths(plain_number(given.target) or Decimal(0))
    if not threshold:
        raise draft.manifest.error((*_PATH, "target"), "must be a plain number of at least 0.001")
    activation = plain_number(given.activation_target or "0")
    if activation is None:
        raise draft.manifest.error((*_PATH, "activationTarget"), NOT_A_NUMBER)
    return target_fields(given.metric_type or "AverageValue", threshold, activation)
