import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trimtab.kube import limits
from trimtab.kube.limits import spec_refusal, without_deep_nesting

TEXT = st.text('[]{}"\\a', max_size=6)
JSON = st.recursive(
    TEXT | st.none(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3)
)


def cut(value, depth):
    if not isinstance(value, list | dict):
        return value
    if depth == 0:
        return None
    if isinstance(value, list):
        return [cut(each, depth - 1) for each in value]
    return {name: cut(each, depth - 1) for name, each in value.items()}


@settings(derandomize=True, database=None, deadline=None)
@given(JSON, st.integers(1, 3))
def test_only_what_lies_too_deep_is_cut_whatever_the_strings_hold(value, depth):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "_MAX_REPLY_DEPTH", depth)
        assert json.loads(limits._cut(json.dumps(value).encode())) == cut(value, depth)


@pytest.mark.parametrize(("depth", "is_refused"), [(64, False), (65, True), (1200, True), (9999, True), (50_000, True)])
async def test_a_list_with_one_deep_object_can_be_read_and_that_spec_is_refused(depth, is_refused):
    spec = b'{"}]":' * depth + b"1" + b"}" * depth
    page = json.loads(await without_deep_nesting(b'{"items":[{"spec":%s},{"spec":{"a":1}}]}' % spec))
    assert [bool(spec_refusal(json.dumps(each["spec"]).encode())) for each in page["items"]] == [is_refused, False]
