"""Each kind's declaration agrees with its client, the packaging, the manual and the CRDs."""

import inspect
import json
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions, requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic.alias_generators import to_camel

from tests.support.chart import ROOT
from trimtab.api import crd
from trimtab.api.kinds import KINDS
from trimtab.api.reasons import Reason

each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
CRDS = {definition["spec"]["names"]["kind"]: definition for definition in crd.definitions()}


def fields(kind, *path):
    node = CRDS[kind]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    for name in path:
        node = node["properties"][name]
        node = node.get("items", node)
    return node["properties"]


def installed_by(extra):
    """The distributions that an extra brings, directly or not."""
    found, pending = set(), [Requirement(f"trimtab[{extra}]")]
    while pending:
        wanted = pending.pop()
        if wanted.name == "trimtab":
            pending += [Requirement(line) for each in wanted.extras for line in EXTRAS[each]]
        elif canonicalize_name(wanted.name) not in found:
            found.add(canonicalize_name(wanted.name))
            needs = map(Requirement, requires(wanted.name) or ())
            extras = [{"extra": each} for each in wanted.extras or [""]]
            pending += [need for need in needs if not need.marker or any(map(need.marker.evaluate, extras))]
    return found


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


@each_kind
def test_a_kind_is_in_the_resources_the_status_and_the_reasons(kind):
    field, metric = to_camel(kind.name), fields("Autoscaler", "spec", "metrics")
    assert field.lower() == kind.type.lower()
    assert kind.type in metric["type"]["enum"]
    assert metric[field]["description"]
    assert field in fields("Autoscaler", "status", "currentMetrics")
    assert (field in fields("MetricSource", "spec")) == (kind.source is not None)
    assert Reason.failed_metric(kind.type) in list(Reason)


@each_kind
def test_a_client_does_what_its_kind_declares(kind):
    if kind.reads_from:
        assert kind.source is None
        kind = KINDS[kind.reads_from]
    connect = import_module(f"trimtab.sources.kinds.{kind.name}").connect
    connection = connect if inspect.isclass(connect) else inspect.signature(connect).return_annotation
    # As trimtab.sources.interface describes them: each method's number of parameters, or None if it must be absent.
    methods = {
        "read": 1 + kind.needs_requester,
        "check": 0,
        "close": 0,
        "watch": 2 if kind.pushes else None,
        "read_past": 5 if kind.backfills else None,
        "read_many": 2 if kind.batches else None,
    }
    found = {name: method for name in methods if (method := getattr(connection, name, None))}
    assert {
        name: len(inspect.signature(found[name]).parameters) - 1 if name in found else None for name in methods
    } == methods
    for name, method in found.items():
        assert (inspect.isasyncgenfunction if name == "watch" else inspect.iscoroutinefunction)(method), name


@each_kind
def test_a_kinds_extra_installs_its_libraries_and_is_in_the_image(kind):
    assert bool(kind.extra) == bool(kind.libraries)
    if kind.extra:
        brought, providers = installed_by(kind.extra), packages_distributions()
        for library in kind.libraries:
            assert brought & set(map(canonicalize_name, providers[library.partition(".")[0]])), library
        assert brought <= installed_by("clients")


@each_kind
def test_a_kinds_page_names_its_type_and_each_of_its_fields(kind):
    page = (ROOT / "docs/reference" / kind.manual).read_text()
    shared = {"target", "activationThreshold", "fallback", "cacheSeconds", "sourceRef", "tls"}
    names = {field.alias for model in (kind.metric, kind.source) if model for field in model.model_fields.values()}
    assert [name for name in sorted({kind.type, *names} - shared) if name not in page] == []


def test_the_core_loads_every_declaration_and_no_library_for_io():
    loaded = loaded_by("import trimtab.api.crd, trimtab.decide.core")
    assert {kind.module for kind in KINDS.values()} <= loaded
    assert not loaded & {
        "aiohttp",
        "kopf",
        "kubernetes",
        *(f"trimtab.sources.kinds.{kind.name}" for kind in KINDS.values()),
    }
    assert not loaded & {library for kind in KINDS.values() for library in kind.libraries}


@pytest.mark.parametrize("kind", CRDS)
def test_a_crd_fits_the_annotation_that_kubectl_apply_keeps(kind):
    assert len(json.dumps(CRDS[kind], separators=(",", ":"))) < 250 * 1024
