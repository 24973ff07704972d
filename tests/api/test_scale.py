import pytest

from trimtab.api.scale import InvalidScaleError, Violation, parse_scale

METADATA = {"name": "web.v2", "namespace": "shop", "resourceVersion": "7", "uid": "u"}


def violations(body):
    with pytest.raises(InvalidScaleError) as raised:
        parse_scale(body)
    return [violation.path for violation in raised.value.violations]


def test_an_absent_count_is_zero():
    scale = parse_scale({"metadata": METADATA, "spec": {}, "status": {"selector": "app=web"}})
    assert (scale.replicas, str(scale.selector)) == (0, "app=web")


def test_the_largest_count_passes():
    assert parse_scale({"metadata": METADATA, "spec": {"replicas": 2**31 - 1}}).replicas == 2**31 - 1


@pytest.mark.parametrize("replicas", [-1, 2**31, 1.5, "3", True, None])
def test_a_bad_count(replicas):
    assert violations({"metadata": METADATA, "spec": {"replicas": replicas}}) == ["spec.replicas"]


@pytest.mark.parametrize("name", ["", "Web", "web_1", "-web", "web\n", "a" * 254, 5])
def test_a_bad_name(name):
    assert violations({"metadata": METADATA | {"name": name}}) == ["metadata.name"]


def test_all_violations_are_reported_at_once():
    body = {"metadata": {"name": "Web"}, "spec": {"replicas": -1}, "status": {"selector": "a in"}}
    expected = ["metadata.name", "metadata.namespace", "metadata.resourceVersion", "spec.replicas", "status.selector"]
    assert violations(body) == expected


def test_a_body_of_the_wrong_shape():
    assert violations([])[0] == "(body)"
    assert violations({"metadata": METADATA, "spec": 3}) == ["spec"]


@pytest.mark.parametrize("status", [{}, {"selector": ""}, {"selector": "a in"}])
def test_a_bad_selector_alone_leaves_the_scale_usable(status):
    assert isinstance(parse_scale({"metadata": METADATA, "status": status}).selector, Violation)


@pytest.mark.parametrize(
    ("status", "selector"),
    [
        ({"selector": {"app": "web"}, "targetSelector": "app=web,tier in (a,b)"}, "app=web,tier in (a,b)"),
        ({"selector": {"tier": "a", "app": "web"}}, "app=web,tier=a"),
    ],
)
def test_a_deployment_configs_scale_has_its_selector_in_another_form(status, selector):
    body = {"apiVersion": "extensions/v1beta1", "kind": "Scale", "metadata": METADATA, "status": status}
    assert str(parse_scale(body).selector) == selector
