"""Hypothesis strategies for whatever a schema allows, with a taste for extremes.

`--hypothesis-profile=thorough` tries fifty times as many objects, and fresh ones at each run.
"""

import json
import re
from functools import cache
from pathlib import Path

import yaml
from hypothesis import settings
from hypothesis import strategies as st
from pydantic import ValidationError

_CRDS = (yaml.load(path.read_text(), yaml.CSafeLoader) for path in (Path(__file__).parents[2] / "crds").iterdir())
SCHEMAS = {crd["spec"]["names"]["kind"]: crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for crd in _CRDS}

TIMES = (
    *("2027-01-15T07:59:00Z", "2027-01-15T08:00:30.123456789Z", "2027-01-16T00:00:00+05:30", "2026-01-01t00:00:00z"),
    *("0000-01-01T00:00:00Z", "0001-01-01T00:00:00+23:59", "1970-01-01T00:00:00Z"),
    *("9999-12-31T23:59:59Z", "9999-12-31T23:59:59-05:00"),
)
QUANTITIES = (1, 3, 0.5, 1e-12, 1e300, 2**63 - 1, "10", "1n", "100m", "1Ei", "9" * 64, "1e999", "1e-999", " +.5k ", "0")
TEXTS = (
    *("", " ", "a", "b", "web", "cpu", "memory", "0", "-1", "1e999", "NaN", "true", "a,b", "a/b", "*", "%", "{0}"),
    *("\x00", "\x1b[2J", "a\nb", "\u202e", "\u0663", "\u00b2", "\U0001f4a5", "<b>'\"\\", "{{ x }}", "../x"),
    *("UTC", "Europe/Berlin", "Pacific/Kiritimati", "Europe", "Deployment", "apps/v1"),
    *("* * * * *", "0 8 * * 1-5", "0 18 * * *", "0 0 30 2 *", "59 22 * 2 1#5", "0 0 L * *", "*/0 a - , ?"),
    *("up", "m offset nan", "sum(rate(x[5m]))", "SELECT 1", "a + b", "a / 0", "max(a", "a.orValue(1)"),
    *("https://a.example", "http://[", "http://a:99999", "redis://a:1/0", "amqp://a/%", "a.example:1", "10.0.0.0/8"),
)
_UNION = re.compile(r"\(self\.type == '(\w+)'\) == has\(self\.(\w+)\)")


def examples(count):
    """`count` in an ordinary run."""
    return settings(max_examples=count * settings().max_examples // 100)


@cache
def _matching(pattern, shortest, longest):
    texts = (*TEXTS, "a" * min(longest, 5000))
    return [text for text in texts if shortest <= len(text) <= longest and re.search(pattern, text)]


class Generator:
    def __init__(self, draw):
        # One draw for each choice would leave time for a tenth of the objects.
        self._draw, self.random = draw, draw(st.randoms(use_true_random=True))
        self._share_of_optional = self.random.choice([0.1, 0.3, 0.6])

    def value(self, schema):
        random, kind = self.random, schema.get("type")
        if "enum" in schema:
            return random.choice(schema["enum"])
        if "not" in schema:
            return random.choice([each for each in QUANTITIES if each != "0" or not schema.get("exclusiveMinimum")])
        if kind == "boolean":
            return random.random() < 0.5
        if kind in ("integer", "number"):
            low, high = schema.get("minimum", -(2**63)), schema.get("maximum", 2**63 - 1)
            return min(max(random.choice([low, high, 0, 1, 2, 5, 60]), low), high)
        if kind == "string":
            return self._text(schema)
        if kind == "array":
            length = min(max(random.choice([0, 1, 1, 1, 2, 3]), schema.get("minItems", 0)), schema.get("maxItems", 3))
            return [self.value(schema["items"]) for _ in range(length)]
        return self._object(schema)

    def _text(self, schema):
        if schema.get("format") == "date-time":
            return self.random.choice(TIMES)
        pattern, longest = schema.get("pattern", ""), schema.get("maxLength", 5000)
        known = _matching(pattern, schema.get("minLength", 0), longest)
        if known and (not pattern or self.random.random() < 0.97):
            return self.random.choice(known)
        return self._draw(st.from_regex(pattern, fullmatch=True))[:longest]

    def _object(self, schema):
        fields, random = schema.get("properties"), self.random
        if fields is None and isinstance(values := schema.get("additionalProperties"), dict) and "type" in values:
            return {random.choice(TEXTS): self.value(values) for _ in range(random.randrange(3))}
        if fields is None:
            depth = random.choice([1, 5] * 4 + [90, 300, 600])
            return json.loads('{"a":' * depth + "[null, 1e308, {}]" + "}" * depth)
        rules = (_UNION.fullmatch(each["rule"]) for each in schema.get("x-kubernetes-validations", ()))
        blocks = dict(rule.groups() for rule in rules if rule)
        names = [name for name in fields if random.random() < self._share_of_optional and name not in blocks.values()]
        made = {name: self.value(fields[name]) for name in dict.fromkeys([*schema.get("required", ()), *names])}
        if block := blocks.get(made.get("type")):
            made[block] = self.value(fields[block])
        return made

    def likely_valid(self, model, schema):
        """Few objects keep the rules across fields by chance, so what the model refuses is drawn again."""
        made = self.value(schema)
        for _ in range(40):
            try:
                model.model_validate(made)
                break
            except ValidationError as error:
                self._redraw(made, schema, error.errors()[0])
        return made

    def _redraw(self, holder, schema, fault):
        named = re.match(r"Value error, (\w+):", fault["msg"])
        *parents, last = (*fault["loc"], *(named.groups() if named else ()))
        try:
            for part in parents:
                holder, schema = holder[part], schema["items"] if isinstance(part, int) else schema["properties"][part]
            child = schema["items"] if isinstance(last, int) else schema["properties"][last]
        except KeyError:  # inside a map
            holder.clear()
            return
        is_optional = isinstance(last, str) and last in holder and last not in schema.get("required", ())
        if is_optional and self.random.random() < 0.3:
            del holder[last]
        else:
            holder[last] = self.value(child)


@st.composite
def resources(draw, kind, spec_model):
    schema, generator = SCHEMAS[kind]["properties"], Generator(draw)
    metadata = {"name": "web", "namespace": "shop", "generation": 1, "creationTimestamp": TIMES[0]}
    body = {"apiVersion": "trimtab.dev/v1alpha1", "kind": kind, "metadata": metadata}
    body["spec"] = generator.likely_valid(spec_model, schema["spec"])
    if "status" in schema and generator.random.random() < 0.7:
        body["status"] = generator.value(schema["status"])
    return body
