"""KEDA's scalingModifiers as a Formula metric: their language, Expr, becomes CEL. Only arithmetic is covered."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from trimtab.keda.translate.spec import ScaledObjectSpec, ScalingModifiers
from trimtab.keda.translate.trigger import NOT_A_NUMBER, in_thousandths, plain_number, target_fields
from trimtab.keda.translate.triggers import PER_POD
from trimtab.manifests.draft import Draft, Json

_TOKEN = re.compile(
    r"\s+|//[^\n]*|(?P<number>(?:[0-9][0-9_]*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)"
    r"|(?P<word>[A-Za-z_][A-Za-z0-9_]*)|(?P<sign>\?\?|\*\*|&&|\|\||[<>=!]=|.)"
)
_LONGEST = 1024
_DEEPEST = 50
_WORDS = {"and": "&&", "or": "||", "not": "!"}
_NO_OPERANDS = ("nil", "let", "if", *_WORDS.values())
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# Expr's own precedences. Among these operators CEL's order is the same, but for "!" and "??".
_PRECEDENCE = {"||": 10, "&&": 15, **dict.fromkeys(_COMPARISONS, 20), "+": 30, "-": 30, "*": 60, "/": 60, "??": 500}
_NOT, _NEGATION, _ATOM = 50, 90, 1000
_FUNCTIONS = ("abs", "ceil", "count", "float", "floor", "max", "mean", "min", "round", "sum")
_PATH = ("spec", "advanced", "scalingModifiers")


class FormulaError(ValueError):
    """What in the formula cannot be translated."""


@dataclass(frozen=True)
class Term:
    text: str
    type: Literal["number", "condition"] = "number"
    precedence: int = _ATOM
    # The names that it reads.
    inputs: frozenset[str] = frozenset()

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"


def translate(formula: str, names: Collection[str], *, with_defaults: bool) -> Term:
    """Without `with_defaults`, `a ?? b` is `a`: KEDA then fails the formula rather than pass it a nil."""
    if len(formula) > _LONGEST:
        raise FormulaError(f"is longer than {_LONGEST} characters")
    parser = _Parser(formula, names, with_defaults=with_defaults)
    term = parser.expression()
    parser.expect("")
    return _of_type("number", term)


class _Parser:
    def __init__(self, formula: str, names: Collection[str], *, with_defaults: bool) -> None:
        self._tokens = [each for each in _TOKEN.finditer(formula) if each.lastgroup]
        self._position = self._depth = 0
        self._names, self._with_defaults = names, with_defaults
        # What "#" stands for, inside count's test.
        self._element: Term | None = None

    def expression(self) -> Term:
        condition = self._operation(0)
        if not self._take("?"):
            return condition
        chosen = self._nested()
        self.expect(":")
        other = _of_type(chosen.type, self._nested())
        text = f"{_of_type('condition', condition).text} ? {chosen.within(1)} : {other.text}"
        return _joined(text, (condition, chosen, other), chosen.type, 0)

    def expect(self, sign: str) -> None:
        if not self._take(sign):
            raise self._unexpected()

    def _peek(self) -> str:
        text = self._tokens[self._position][0] if self._position < len(self._tokens) else ""
        return _WORDS.get(text, text)

    def _take(self, sign: str) -> bool:
        found = self._peek() == sign
        self._position += found
        return found

    def _unexpected(self) -> FormulaError:
        if not self._peek():
            return FormulaError("ends too soon")
        token = self._tokens[self._position]
        return FormulaError(f"{token[0]!r} at character {token.start() + 1} cannot be translated")

    def _nested(self, precedence: int | None = None) -> Term:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise FormulaError(f"is nested more than {_DEEPEST} deep")
        term = self.expression() if precedence is None else self._operation(precedence)
        self._depth -= 1
        return term

    def _operation(self, least: int) -> Term:
        left = self._operand()
        while _PRECEDENCE.get(sign := self._peek(), -1) >= least:
            self._position += 1
            if sign == "??":
                left = self._default(left, self._nested(_PRECEDENCE[sign]))
            else:
                left = _binary(left, sign, self._nested(_PRECEDENCE[sign] + 1))
        return left

    def _default(self, value: Term, default: Term) -> Term:
        if not self._with_defaults:
            return value
        if value.text not in self._names:
            raise FormulaError("?? can be translated only after a trigger's name")
        return _joined(f"{value.text}.orValue({_of_type('number', default).text})", (value, default))

    def _operand(self) -> Term:
        if self._take("!"):
            term = _of_type("condition", self._nested(_NOT))
            return replace(term, text=f"!{term.within(_ATOM)}", precedence=_NEGATION)
        if self._take("-"):
            term = _of_type("number", self._nested(_NEGATION))
            return replace(term, text=f"-{term.within(_ATOM)}", precedence=_NEGATION)
        if self._take("("):
            term = self._nested()
            self.expect(")")
            return term
        if self._element and self._take("#"):
            return self._element
        return self._word_or_number()

    def _word_or_number(self) -> Term:
        text = self._peek()
        if not text or self._tokens[self._position].lastgroup == "sign" or text in _NO_OPERANDS:
            raise self._unexpected()
        self._position += 1
        if not text[0].isalpha() and text[0] != "_":
            return Term(f"{Decimal(text.replace('_', '')).normalize():f}")
        if self._take("("):
            return self._call(text)
        if text in ("true", "false"):
            return Term(text, "condition")
        if text not in self._names:
            raise FormulaError(f"no trigger that a formula can read is named {text}")
        return Term(text, inputs=frozenset([text]))

    def _call(self, function: str) -> Term:
        if function not in _FUNCTIONS:
            raise FormulaError(f"the function {function} cannot be translated, only {', '.join(_FUNCTIONS)}")
        is_list = self._take("[")
        terms = [_of_type("number", self._nested())]
        while self._take(","):
            terms.append(_of_type("number", self._nested()))
        if is_list:
            self.expect("]")
        if function == "count":
            self.expect(",")
            terms = self._ones_where_true(terms)
        self.expect(")")
        return _function(function, terms)

    def _ones_where_true(self, elements: list[Term]) -> list[Term]:
        if self._element:
            raise FormulaError("count inside count cannot be translated")
        start, terms = self._position, []
        for element in elements:
            self._position, self._element = start, element
            has_braces = self._take("{")
            test = _of_type("condition", self._nested())
            if has_braces:
                self.expect("}")
            terms.append(_joined(f"{test.within(1)} ? 1 : 0", (test,), precedence=0))
        self._element = None
        return terms


def _function(name: str, terms: list[Term]) -> Term:
    result, *others = terms
    if name in ("sum", "mean", "count"):
        for term in others:
            result = _binary(result, "+", term)
        return _binary(result, "/", Term(str(len(terms)))) if name == "mean" else result
    if name in ("min", "max"):
        return _joined(f"{name}({', '.join(term.text for term in terms)})", terms) if others else result
    if others:
        raise FormulaError(f"{name} takes one number")
    return result if name == "float" else _joined(f"{name}({result.text})", terms)


def _binary(left: Term, sign: str, right: Term) -> Term:
    precedence, is_logical = _PRECEDENCE[sign], sign in ("&&", "||")
    for term in (left, right):
        _of_type("condition" if is_logical else "number", term)
    text = f"{left.within(precedence)} {sign} {right.within(precedence + 1)}"
    return _joined(text, (left, right), "condition" if is_logical or sign in _COMPARISONS else "number", precedence)


def _joined(
    text: str, parts: Sequence[Term], kind: Literal["number", "condition"] = "number", precedence: int = _ATOM
) -> Term:
    if len(text) > _LONGEST:
        raise FormulaError(f"becomes longer than {_LONGEST} characters")
    return Term(text, kind, precedence, frozenset().union(*(each.inputs for each in parts)))


def _of_type(kind: str, term: Term) -> Term:
    if term.type != kind:
        raise FormulaError(f"{term.text} is a {term.type}, where a {kind} is needed")
    return term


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
        except FormulaError as error:
            raise draft.manifest.error((*_PATH, "formula"), str(error)) from None
        if "??" in given.formula and not with_defaults:
            message = "its defaults are dropped; KEDA uses them only with fallback.behavior: scalingModifiers"
            draft.remark((*_PATH, "formula"), message)
        return cls({"expression": term.text, **_target(given, draft)}, term.inputs)


def _target(given: ScalingModifiers, draft: Draft) -> Json:
    threshold = in_thousandths(plain_number(given.target) or Decimal(0))
    if not threshold:
        raise draft.manifest.error((*_PATH, "target"), "must be a plain number of at least 0.001")
    activation = plain_number(given.activation_target or "0")
    if activation is None:
        raise draft.manifest.error((*_PATH, "activationTarget"), NOT_A_NUMBER)
    return target_fields(given.metric_type or "AverageValue", threshold, activation)
