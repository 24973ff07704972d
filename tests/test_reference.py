import pytest

from scripts.render_reference import REFERENCE, pages
from trimtab.api.crd import definitions

PAGES = pages()


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_up_to_date(name):
    assert (REFERENCE / name).read_text() == PAGES[name], "run `make generate`"


def fields_in(schema):
    for name, child in schema.get("properties", {}).items():
        yield name
        yield from fields_in(child.get("items", child))


@pytest.mark.parametrize("crd", definitions(), ids=lambda crd: crd["spec"]["names"]["kind"])
def test_every_field_of_a_resource_has_a_row(crd):
    root = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
    names = {*fields_in(root["spec"]), *fields_in(root.get("status", {}))}
    assert sorted(name for name in names if f"\n| `{name}` |" not in PAGES["fields.md"]) == []
    assert f"\n## {crd['spec']['names']['kind']}Spec\n" in PAGES["fields.md"]
