"""Any of KEDA's objects is translated or refused with its cause, and a formula that is translated keeps its value."""

import ast
import asyncio
import inspect
import json
import math
import operator
from functools import cache

from hypothesis import event, given
from hypothesis import strategies as st

from tests.generated import objects
from tests.generated.objects import TEXTS, Generator, examples
from tests.support.core import NOW, queue, spec, total
from tests.tools.convert.converting import cpu, cron, prometheus
from trimtab.api.crd import _structural_schema
from trimtab.api.keda import SPEC_ANNOTATION
from trimtab.keda.translate.authentication import AuthenticationSpec
from trimtab.keda.translate.formula import FormulaError, translate
from trimtab.keda.translate.scaled_job import ScaledJobSpec
from trimtab.keda.translate.spec import ScaledObjectSpec
from trimtab.keda.translate.triggers import UNITS
from trimtab.manifests.draft import Options
from trimtab.manifests.files import parse_manifests
from trimtab.sources.languages.formula import read_formula
from trimtab.sources.replies import ReadError
from trimtab.tools.convert.conversion import convert, report
from trimtab.tools.validate.objects import validate

MODELS = {"ScaledObject": ScaledObjectSpec, "ScaledJob": ScaledJobSpec, "TriggerAuthentication": AuthenticationSpec}
SCHEMAS = {kind: _structural_schema(model) for kind, model in MODELS.items()}
REDIS = {"address": "a:1", "addresses": "a:1", "sentinelMaster": "m", "listName": "q", "stream": "q"}
KAFKA = {"bootstrapServers": "a:1", "topic": "q", "consumerGroup": "g"}
SQL = {"query": "SELECT 1", "host": "a", "port": "1", "dbName": "d", "userName": "u", "username": "u"}
SOUND_METADATA = {
    **{each["type"]: each["metadata"] for each in (cron(), prometheus())},
    **{name: REDIS for name in UNITS if name.startswith("redis")},
    **dict.fromkeys(("cpu", "memory"), cpu()["metadata"] | {"type": "Utilization"}),
    **dict.fromkeys(("kafka", "apache-kafka"), KAFKA),
    **dict.fromkeys(("postgresql", "mysql"), SQL | {"targetQueryValue": "1", "queryValue": "1"}),
    **{name: {"scalerAddress": "a:1"} for name in ("external", "external-push")},
    "kubernetes-workload": {"podSelector": "app=web", "value": "1"},
    "nats-jetstream": {"natsServerMonitoringEndpoint": "a:1", "account": "a", "stream": "q", "consumer": "g"},
    "temporal": {"endpoint": "a:1", "taskQueue": "q"},
    "mongodb": SQL | {"query": '{"a": 1}', "password": "p", "collection": "q", "queryValue": "1"},
    "rabbitmq": {"host": "amqp://a/", "queueName": "q", "mode": "QueueLength", "value": "5"},
    "aws-sqs-queue": {"queueURL": "q", "awsRegion": "eu-west-1", "identityOwner": "operator"},
    "metrics-api": {"url": "https://a/stats", "valueLocation": "a.0.b", "targetValue": "3"},
    "azure-servicebus": {"queueName": "q", "namespace": "a"},
    "azure-queue": {"queueName": "q", "accountName": "abc"},
    "gcp-pubsub": {"subscriptionName": "projects/a/subscriptions/q"},
}
CLOUDS = {"azure-servicebus": "azure-workload", "azure-queue": "azure-workload", "gcp-pubsub": "gcp"}
SOUND_SPECS = {
    "ScaledObject": {"scaleTargetRef": {"name": "web"}},
    "ScaledJob": {"jobTargetRef": {"template": {"spec": {"containers": [{"name": "app", "image": "app"}]}}}},
}
PAUSES = [f"autoscaling.keda.sh/paused{suffix}" for suffix in ("", "-replicas", "-scale-in", "-scale-out")]


@cache
def words_of(trigger_type):
    """The keys that its translation reads, and the values that it knows, are among the words in its source."""
    tree = ast.parse(inspect.getsource(inspect.getmodule(UNITS[trigger_type])))
    texts = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return sorted({text for text in texts if text.isidentifier()})


@st.composite
def keda_objects(draw):
    generator = Generator(draw)
    random, kind = generator.random, draw(st.sampled_from(["ScaledObject", "ScaledJob"]))

    def body(kind, name):
        made = generator.likely_valid(MODELS[kind], SCHEMAS[kind])
        return {"apiVersion": "keda.sh/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": made}

    scaled, login = body(kind, "web"), body("TriggerAuthentication", "login")
    # With more than a few odd values, hardly any would get as far as its triggers.
    odd = random.sample(sorted(scaled["spec"].items()), min(random.choice([0, 0, 1, 2, 9]), len(scaled["spec"])))
    scaled["spec"] = SOUND_SPECS[kind] | dict(odd)
    if random.random() < 0.2:
        scaled["metadata"]["annotations"] = {random.choice(PAUSES): random.choice(TEXTS)}
    elif random.random() < 0.3:
        ours = objects.SCHEMAS["JobScaler" if kind == "ScaledJob" else "Autoscaler"]["properties"]["spec"]
        field, schema = random.choice(list(ours["properties"].items()))
        scaled["metadata"]["annotations"] = {SPEC_ANNOTATION: json.dumps({field: generator.value(schema)})}
    scaled["spec"]["triggers"] = []
    for name in "ab"[: random.choice([1, 1, 2])]:
        trigger_type = random.choice(sorted(UNITS))
        words, metadata = words_of(trigger_type), dict(SOUND_METADATA.get(trigger_type, {}))
        for _ in range(random.randrange(3)):
            metadata[random.choice([*words, *list(metadata) * 5])] = random.choice(random.choice([words, TEXTS, TEXTS]))
        uses_login = {"authenticationRef": {"name": "login"}} if random.random() < 0.2 else {}
        if trigger_type in CLOUDS and not uses_login:
            uses_login = {"authenticationRef": {"name": "login"}}
            login["spec"] = {"podIdentity": {"provider": CLOUDS[trigger_type]}}
        scaled["spec"]["triggers"].append({"type": trigger_type, "name": name, "metadata": metadata, **uses_login})
    return scaled, login


@examples(150)
@given(keda_objects(), st.booleans())
def test_an_object_is_converted_or_left_out_with_its_place(bodies, served):
    manifests = list(parse_manifests("\n---\n".join(map(json.dumps, bodies)), "in"))
    result = convert(manifests, Options(namespace="shop", unattended=served))
    event("converted", result.converted)
    assert result.converted or result.left_out
    assert all(line.startswith("left out: in:") for line in report(result) if line.startswith("left out"))
    assert all(fault.startswith("in:") for fault in validate(manifests, NOW).faults)


# A formula is drawn as a tree, and written with only the brackets that Expr's precedences need.
VALUES = {"a": 7.0, "b": 2.5, "c": 0.0}
ATOM = 1000
SIGNS = {
    "+": (30, operator.add),
    "-": (30, operator.sub),
    "*": (60, operator.mul),
    "/": (60, operator.truediv),
    "<": (20, operator.lt),
    ">=": (20, operator.ge),
    "==": (20, operator.eq),
    "!=": (20, operator.ne),
    "&&": (15, operator.and_),
    "and": (15, operator.and_),
    "||": (10, operator.or_),
    "or": (10, operator.or_),
}
OF_ONE = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "float": float,
    "round": lambda value: math.copysign(math.floor(abs(value) + 0.5), value),
}
OF_MANY = {"min": min, "max": max, "sum": sum, "mean": lambda values: sum(values) / len(values)}


def within(term, precedence):
    return term[0] if term[2] >= precedence else f"({term[0]})"


def binary(sign, left, right):
    precedence, function = SIGNS[sign]
    text = f"{within(left, precedence)} {sign} {within(right, precedence + 1)}"
    return text, function(left[1], right[1]), precedence


def condition(random, depth):
    """The text, the value, and the precedence of the outermost operator."""
    if depth <= 0 or random.random() < 0.5:
        return binary(random.choice(["<", ">=", "==", "!="]), number(random, depth - 1), number(random, depth - 1))
    first = condition(random, depth - 1)
    if random.random() < 0.3:
        return random.choice(["!", "not "]) + within(first, ATOM), not first[1], 50
    return binary(random.choice(["&&", "and", "||", "or"]), first, condition(random, depth - 1))


def number(random, depth):
    form = random.choice(["sign", "sign", "sign", "minus", "choice", "one", "many", "count", "default"])
    if depth <= 0:
        text = random.choice([*VALUES, *VALUES, "1", "3", "0.5", ".25", "1_000", "1e2", "2E-1"])
        return text, VALUES[text] if text in VALUES else float(text), ATOM
    first, second = number(random, depth - 1), number(random, random.randrange(depth))
    if form == "minus":
        return f"- {within(first, 90)}", -first[1], 90
    if form == "choice":
        test = condition(random, depth - 1)
        return f"{test[0]} ? {first[0]} : {second[0]}", first[1] if test[1] else second[1], 0
    if form == "one":
        name = random.choice(sorted(OF_ONE))
        return f"{name}({first[0]})", float(OF_ONE[name](first[1])), ATOM
    if form == "many":
        name = random.choice(sorted(OF_MANY))
        return f"{name}([{first[0]}, {second[0]}])", OF_MANY[name]([first[1], second[1]]), ATOM
    if form == "count":
        return f"count([{first[0]}, {second[0]}], # * 2 > 5)", sum(each[1] * 2 > 5 for each in (first, second)), ATOM
    if form == "default":
        return f"a ?? {within(first, 500)}", VALUES["a"], 500
    return binary(random.choice("+-*/" if second[1] else "+-*"), first, second)


def value_of(expression):
    inputs = [{"name": name, "type": "External", "external": {"metric": {"name": name}}} for name in VALUES]
    # A metric cannot be negative, and must use all its inputs.
    formula = {"expression": f"abs(({expression}) + 1) + 0 * (a + b + c)", "target": queue()["external"]["target"]}
    [metric] = spec(*inputs, {"type": "Formula", "formula": formula}).effective_metrics

    async def read(each):
        return total(VALUES[each.name])

    return asyncio.run(read_formula(metric.block, read, NOW)).amount / 1000


@examples(200)
@given(st.randoms(use_true_random=True), st.integers(1, 3), st.booleans())
def test_a_translated_formula_has_the_value_that_expr_gives_it(random, depth, with_defaults):
    text, value, _ = number(random, depth)
    try:
        term = translate(text, VALUES, with_defaults=with_defaults)
    except FormulaError as error:
        assert "longer than" in str(error)
    else:
        assert math.isclose(value_of(term.text), abs(value + 1), rel_tol=1e-9, abs_tol=0.001), (text, term.text)


TOKENS = [*VALUES, *SIGNS, *OF_ONE, *OF_MANY, *"()[]{},?:#!", "??", "count", "true", "nil", "1", "1_", "1e99", "\u0663"]


@examples(200)
@given(st.lists(st.sampled_from(TOKENS), max_size=6), st.randoms(use_true_random=True))
def test_a_damaged_formula_is_refused_or_can_be_read(tokens, random):
    words = number(random, 2)[0].split(" ")
    place = random.randrange(len(words))
    words[place : place + random.randrange(3)] = tokens[: random.choice([1, 1, 6])]
    try:
        assert value_of(translate(" ".join(words), VALUES, with_defaults=True).text) >= 0
    except FormulaError as error:
        assert str(error)
    except ReadError as error:
        assert "NaN" in str(error) or "infinite" in str(error)
