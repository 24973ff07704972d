"""What a query becomes on a source with a namespaceLabel. test_real_prometheus.py has the server's answers."""

import pytest

from trimtab.sources.languages.promql import confine
from trimtab.sources.replies import ReadError

# @ stands for the added matcher, and blanks are ignored.
REWRITTEN = {
    "up": "up{@}",
    "up{}": "up{@}",
    'job:up:sum{a="b",}': 'job:up:sum{@,a="b",}',
    '{__name__=~".+"}': '{@,__name__=~".+"}',
    '{"a.b", "c.d"="e"}': '{@,"a.b","c.d"="e"}',
    'up{ns="team"}': 'up{@,ns="team"}',
    'up{ns=~".*"}': 'up{@,ns=~".*"}',
    "sum by (pod) (rate(a[1500ms] offset -5m))": "sum by (pod) (rate(a{@}[1500ms] offset -5m))",
    "SUM(a) WITHOUT (b)": "SUM(a{@}) WITHOUT (b)",
    "a / on(x) group_left(y) b > bool 1e3": "a{@} / on(x) group_left(y) b{@} > bool 1e3",
    "a * ignoring(x) group_right b or vector(Inf)": "a{@} * ignoring(x) group_right b{@} or vector(Inf)",
    "max_over_time((-a)[5m:])": "max_over_time((-a{@})[5m:])",
    "topk(scalar(k), a) unless absent(b)": "topk(scalar(k{@}), a{@}) unless absent(b{@})",
    'count_values("v", a)': 'count_values("v", a{@})',
    r'label_replace(a, "b", "$1 \" up {", "c", "(.*)")': r'label_replace(a{@}, "b", "$1 \" up {", "c", "(.*)")',
    r"a{b=~`\d+\`, c='#'}": r"""a{@,b=~"\\d+\\",c='#'}""",
    'a # it\'s "b"\r+ b': "a{@} + b{@}",
    "holt_winters(a[5m], 0.5, 0.5)": "holt_winters(a{@}[5m], 0.5, 0.5)",
    "rate(a[5m*2])": "rate(a{@}[5m*2])",
    "rate(a[\n  5m\n])": "rate(a{@}[5m])",
    "max_over_time(a[(1h+5m):step()])": "max_over_time(a{@}[(1h+5m):step()])",
    'sum by ("k8s.pod.name") (a{"b.c"!="d"})': 'sum by ("k8s.pod.name") (a{@,"b.c"!="d"})',
    "sum + time()": "sum{@} + time()",
    'a{b=~"(\\\\w{100}){50}"}': 'a{@,b=~"(\\\\w{100}){50}"}',
}
REFUSED = {
    "sum(up": "does not parse: unclosed left parenthesis",
    "rate(up)": "does not parse: expected type matrix",
    "nonesuch(up)": "unknown function with name 'nonesuch'",
    'up{a="b}': "does not parse: unexpected '\"' at character 6",
    'up{ns="other"}': 'only the series with ns="team"',
    'up{a="1" or b="2"}': "cannot be confined",
    'up{"ns"="other"}': 'only the series with ns="team"',
    "rate(a[5m*scalar(b)])": "does not parse",
    "info(up)": "cannot be confined",
    "sum(offset)": "cannot be confined|does not parse",
    "WITH (f(x) = x) f(up)": "does not parse",
    "up[99999999999999999999y]": "does not parse",
    "(" * 101 + "up" + ")" * 101: "100 levels",
    "+".join(["up"] * 3000): "1,000 words",
}


@pytest.mark.parametrize("query", REWRITTEN)
def test_every_selector_gets_the_matcher_and_nothing_else_changes(query):
    expected = REWRITTEN[query].replace("@", 'ns="team"')
    assert confine(query, "ns", "team").replace(" ", "") == expected.replace(" ", "")


@pytest.mark.parametrize("query", REFUSED, ids=lambda query: query[:30])
def test_a_query_that_cannot_be_confined_is_refused_with_the_cause(query):
    with pytest.raises(ReadError, match=REFUSED[query]):
        confine(query, "ns", "team")


@pytest.mark.parametrize("query", ["-" * 990 + "up", "^".join(["up"] * 490), "+".join(["up"] * 490)], ids=len)
def test_the_longest_chains_are_confined_or_refused_and_never_crash(query):
    try:
        assert confine(query, "ns", "team").count('"team"') == query.count("up")
    except ReadError as error:
        assert "nested too deeply" in str(error)


def test_the_namespaces_label_may_have_dots():
    assert confine("up", "k8s.namespace.name", "team") == 'up { "k8s.namespace.name" = "team" }'
