from contextlib import suppress
from random import Random
from urllib.parse import urlencode

import pytest

from trimtab.api.selector import Selector, SelectorError
from trimtab.tools.sandbox.client import RequestError

KEYS, VALUES = ["app", "tier", "example.com/n", "in"], ["web", "1", "20", "a.b-c", ""]


def random_text(random):
    def term():
        key, value, gap = random.choice(KEYS[:3]), random.choice(VALUES), random.choice(["", " "])
        values = f",{gap}".join(random.sample(VALUES[:4], random.randint(1, 3)))
        comparisons = [f"{key}{gap}{operator}{gap}{value}" for operator in ("=", "==", "!=")]
        sets = [f"{key} in{gap}({values})", f"{key} notin ({values})"]
        return random.choice([key, f"!{gap}{key}", f"{key}>5", f"{key}<5", *comparisons, *sets])

    return ",".join(term() for _ in range(random.randint(1, 3)))


def test_canonical_text_is_sorted():
    assert str(Selector.parse("z==1, m notin (y,x),e,k in (2)")) == "e,k=2,m notin (x,y),z=1"


@pytest.mark.parametrize(
    "text",
    [
        "a=b,",
        ",",
        "a b",
        "a=b=c",
        "a in b",
        "a in (b",
        "!a=b",
        "a>b",
        "-a",
        "a=-",
        "a/b/c",
        "a=" + "b" * 64,
        "a," * 9000,
    ],
)
def test_what_is_not_a_selector(text):
    with pytest.raises(SelectorError):
        Selector.parse(text)


@pytest.mark.parametrize("seed", range(4))
def test_text_round_trips_and_noise_raises_nothing_else(seed):
    random = Random(seed)
    for _ in range(1000):
        selector = Selector.parse(random_text(random))
        assert Selector.parse(str(selector)) == selector
        with suppress(SelectorError):
            Selector.parse("".join(random.choices([*"ab1 ,()!=<>/-\n", " in ", "é"], k=random.randint(0, 10))))


def test_parsing_and_matching_agree_with_the_api_server(api, namespace):
    random, labelled, refused = Random(0), {}, 0
    for index in range(25):
        labels = labelled[f"c{index}"] = {
            key: random.choice(VALUES) for key in random.sample(KEYS, random.randint(0, 3))
        }
        metadata = {"name": f"c{index}", "namespace": namespace, "labels": labels}
        api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    for _ in range(300):
        text = random_text(random)
        if random.random() < 0.3:
            cut = random.randrange(len(text))
            text = text[:cut] + random.choice("=!(),") + text[cut:]
        try:
            listed = api.get(f"/api/v1/namespaces/{namespace}/configmaps?{urlencode({'labelSelector': text})}")
        except RequestError:
            refused += 1
            with pytest.raises(SelectorError):
                Selector.parse(text)
        else:
            ours = {name for name, labels in labelled.items() if Selector.parse(text).matches(labels)}
            assert ours == {item["metadata"]["name"] for item in listed["items"]}, text
    assert 20 < refused < 150


def test_a_selector_with_too_many_terms_is_refused():
    assert len(Selector.parse(",".join(f"!a{n}" for n in range(64))).requirements) == 64
    with pytest.raises(SelectorError, match="more than 64 terms"):
        Selector.parse(",".join(f"!a{n}" for n in range(65)))
