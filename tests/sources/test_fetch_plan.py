from random import Random

import pytest

from trimtab.api.selector import Selector
from trimtab.sources.metrics_apis.fetch_plan import PodSelection, plan


def selections(namespace, count, pods=5):
    return [PodSelection(namespace, Selector.parse(f"app=a{index}"), pods) for index in range(count)]


def requests(wanted, counts, cluster_wide=True):
    return [(f.namespace, str(f.selector), list(f.excluded)) for f in plan(wanted, counts, cluster_wide=cluster_wide)]


def test_a_namespace_that_is_mostly_autoscaled_is_fetched_whole():
    assert requests(selections("shop", 50), {"shop": 260}) == [("shop", "", [])]


def test_a_huge_namespace_is_asked_only_for_the_pods_that_are_wanted():
    assert requests(selections("big", 1), {"big": 9000}) == [("big", "app=a0", [])]
    assert requests(selections("big", 3), {"big": 9000}) == [("big", "app in (a0,a1,a2)", [])]


def test_a_namespace_too_large_for_one_reply_is_asked_for_in_parts():
    wanted = selections("big", 100, pods=300) + selections("giant", 1, pods=9000)
    fetches = plan(wanted, {"big": 30_000, "giant": 9000}, cluster_wide=True)
    assert [sum(each.pods for each in fetch.selections) for fetch in fetches] == [4800] * 6 + [1200, 9000]
    assert all(fetch.selector.requirements for fetch in fetches)


def test_many_small_namespaces_share_a_request_that_leaves_the_rest_out():
    counts = {f"n{index}": 5 for index in range(500)}
    wanted = [selection for namespace in counts for selection in selections(namespace, 1)] + selections("big", 1)
    assert requests(wanted, counts | {"big": 9000, "system": 40}) == [
        (None, "", ["big", "system"]),
        ("big", "app=a0", []),
    ]
    assert len(requests(wanted, counts, cluster_wide=False)) == 501


def test_a_few_small_namespaces_among_very_many_are_asked_one_by_one():
    counts = {f"n{index}": 5 for index in range(5000)}
    assert len(requests([selection for index in range(10) for selection in selections(f"n{index}", 1)], counts)) == 10


@pytest.mark.parametrize("seed", range(20))
def test_every_want_is_served_once_by_a_request_that_covers_it(seed):
    random = Random(seed)
    counts = {f"n{index}": random.choice([3, 50, 5000]) for index in range(random.randint(1, 40))}
    labels_of = {}
    for _ in range(random.randint(1, 400)):
        labels = {key: str(random.randrange(200)) for key in random.sample("abc", random.randint(1, 2))}
        text = ",".join([f"{key}={value}" for key, value in labels.items()] + random.choice([[], [], ["!z"]]))
        labels_of[PodSelection(random.choice(list(counts)), Selector.parse(text), 2)] = labels
    fetches = plan(list(labels_of), counts, cluster_wide=True)
    assert sorted(map(str, labels_of)) == sorted(str(selection) for fetch in fetches for selection in fetch.selections)
    for fetch in fetches:
        for selection in fetch.selections:
            assert fetch.namespace in (None, selection.namespace)
            assert selection.namespace not in fetch.excluded
            assert fetch.selector.matches(labels_of[selection])
