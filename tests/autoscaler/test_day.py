"""The day that a status keeps, and what `explain` and `report` make of it."""

import json
import random
import re
from datetime import UTC, datetime
from html.parser import HTMLParser
from pathlib import Path

import pytest
from pytest import approx

from tests.autoscaler.rig import running, until
from tests.autoscaler.test_missing_replicas import QUOTA, World
from tests.support.core import NOW, UNLIMITED, queue, spec
from tests.support.fake_time import on_fake_time
from trimtab.api.day import DAY, MOST_CHARACTERS, Span, pack, unpack
from trimtab.api.pod import Requests
from trimtab.tools.views.assessment import Assessment
from trimtab.tools.views.costs import by_namespace, cost_of, page, report_json, report_lines
from trimtab.tools.views.explanation import explanation_lines

SAMPLE = Path(__file__).parents[1] / "operator/stored/day-format-1.json"


def assessed(status, after, name="web", target="web", mode="Active"):
    metadata = {"namespace": "shop", "name": name, "generation": 1, "creationTimestamp": "2027-01-01T00:00:00Z"}
    wanted = {"scaleTargetRef": {"kind": "Deployment", "name": target}, "mode": mode}
    return Assessment(
        {"metadata": metadata, "spec": wanted, "status": status}, datetime.fromtimestamp(NOW + after, UTC)
    )


@on_fake_time
async def test_a_day_has_each_change_and_adds_up():
    async with running() as rig:
        eager = spec(queue(), low=2, high=10, up=UNLIMITED, down=UNLIMITED, syncPeriodSeconds=15)
        web, world = rig.add(eager, 2, queue=1), World(rig, None, None)
        for hour, (value, count) in enumerate([(30, 10), (4, 4), (8, 4)], 1):
            await until(3600 * hour)
            rig.sources["queue"].value, world.refusal = value, QUOTA if value == 8 else None
            world.set(*[None] * count)
        await until(4 * 3600)
    it = assessed(web.status, 4 * 3600)
    assert tuple(cost_of(it)) == approx((4 * 3600, 20, 20, 0, 3600, 3600, 3600), rel=0.02)
    text = " ".join(" ".join(explanation_lines(it, 200)).split())
    assert (
        "2 -> 10 external metric queue at 30 (target 1 per pod) asks for 30; limited by maxReplicas 10; at the" in text
    )
    assert "10 -> 4 external metric queue at 4" in text
    assert "▂▂▂███" in text and "peak 10" in text


@on_fake_time
async def test_a_wake_from_zero_is_priced_once_a_pod_is_seen_and_other_writers_are_named():
    async with running() as rig:
        web, world = rig.add(spec(queue(), low=0, mode="Shadow"), 0, queue=0), World(rig)
        await until(100)
        web.set_replicas(2)
        await until(110)
        world.set(None, None)
        await until(200)
        web.set_replicas(0)
        await until(220)
    assert [(s.replicas, s.cores, s.why) for s in unpack(web.status["day"])] == [
        (0, 0, ""),
        (2, 2, "set by someone else"),
        (0, 0, "set by someone else"),
    ]


@on_fake_time
async def test_minutes_in_which_a_source_is_down_are_in_the_day_with_their_cause():
    async with running() as rig:
        web = rig.add(spec(queue()), 4, queue=4)
        await until(600)
        rig.sources["queue"].latency = 60
        await until(900)
        rig.sources["queue"].latency = 0.01
        await until(1200)
    assert web.status["day"]["format"] == 1
    assert [span.not_ready for span in unpack(web.status["day"])] == [0, 1, 0]
    text = " ".join(" ".join(explanation_lines(assessed(web.status, 1200), 200)).split())
    assert re.search(r" 4 external metric queue failed: no answer; not ready for [45]m", text)


def test_a_merged_span_keeps_its_time_not_ready_and_the_cause_of_its_change():
    down = Span(int(NOW), 9, 9, 9, 0, "the source is down", 9, 1, 0, 0, 0, 0, 1)
    calm = [Span(int(NOW) + 10 * step, 4, 4, 4, 1, "calm", 4, 1, 0, 0, 0, 0) for step in (1, 2)]
    rest = [Span(int(NOW) + 1000 * step, step, step, step, 1, "", 1, 1, 0, 0, 0, 0) for step in range(1, 63)]
    first = unpack({"format": 1, "spans": pack([down, *calm, *rest], NOW + 63_000)})[0]
    assert (first.why, first.not_ready) == ("calm", 0.5)


@pytest.mark.parametrize("seed", range(2))
def test_two_restless_days_stay_small_and_keep_their_totals(seed):
    rng, stored, time, hours = random.Random(seed), None, NOW - DAY, 0
    while time < NOW + DAY:
        count, length = rng.randint(1, 200), rng.randint(5, 900)
        why = f"cpu at {rng.randint(1, 300)}% (target 70%) asks for {count}"
        spans = [*unpack(stored), Span(int(time), count, count, count, 1, why, count, count / 4, 0, 0, 0, 0)]
        stored = {"format": 1, "spans": pack(spans, time)}
        assert len(stored["spans"]) <= MOST_CHARACTERS
        hours += count * max(min(time + length, NOW + DAY) - max(time, NOW), 0) / 3600
        time += length
    cost = cost_of(assessed({"day": stored}, DAY))
    # Only the span that straddles the start of the day is an estimate.
    assert (cost.recorded_seconds, cost.replica_hours, cost.core_hours) == approx((DAY, hours, hours / 4), rel=0.02)
    assert unpack(stored)[1].start > NOW - 900


def test_format_1_still_opens():
    it = assessed({"day": json.loads(SAMPLE.read_text())}, 3 * 3600)
    assert [(span.replicas, span.why) for span in it.day] == [(2, ""), (12, "load"), (4, "calm")]
    shadowing = assessed(it.status, 3 * 3600, name="trial", mode="Shadow")
    namespaces = by_namespace([shadowing, it, assessed({}, 0, name="new", target="new")])
    assert [line.split() for line in report_lines(namespaces)[1:]] == [
        ["shop", "(all)", "3h", "9.0", "4.5", "9.0", "1h", "1h", "1h"],
        ["shop", "web", "3h", "9.0", "4.5", "9.0", "1h", "1h", "1h"],
        ["shop", "new", "-", "0.0", "0.0", "0.0", "-", "-", "-"],
    ]
    assert report_json(namespaces)["namespaces"][0]["workloads"][0]["blockedSeconds"] == 3600


def test_a_report_on_a_few_minutes_fills_its_charts_and_counts_those_at_zero():
    def lasting(count, name, namespace="shop"):
        day = pack([Span(int(NOW), count, count, count, 0, "", count, count, 0, 0, 0, 0)], NOW)
        it = assessed({"day": {"format": 1, "spans": day}}, 240, name=name, target=name)
        it.metadata["namespace"] = namespace
        return it

    fleet = [lasting(6, "web"), lasting(3, "ranker", "search"), *(lasting(0, f"preview-{n}") for n in range(38))]
    lines = report_lines(namespaces := by_namespace(fleet))
    assert [line.split()[:4] for line in lines[1:4]] == [
        ["(all)", "(all)", "4m", "0.60"],
        ["shop", "(all)", "4m", "0.40"],
        ["shop", "web", "4m", "0.40"],
    ]
    assert len(lines) == 8 and lines[-1].startswith("38 workloads stayed at 0 replicas")
    html = page(namespaces, [], fleet[0].now)
    assert "Replicas over 4m" in html and "<td>Total</td>" in html and html.count("V0h1") == 2 * 48


@pytest.mark.parametrize("stored", [{"format": 2, "spans": ""}, {"format": 1, "spans": "not packed"}, {"format": 1}])
def test_a_day_that_cannot_be_read_is_empty(stored):
    assert unpack(stored) == []


def test_text_stays_text_on_the_page():
    it, tags, texts = assessed({}, 0, target="<script>alert('&')</script>"), [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(page(by_namespace([it]), ["<b>"], it.now))
    assert not {"script", "b"} & set(tags)
    assert "web (Deployment/<script>alert('&')</script>)" in texts


def test_gpus_of_any_vendor_count():
    requests = Requests(
        {"a": {"nvidia.com/gpu": 2000, "cpu": 500}, "b": {"amd.com/gpu": 1000, "example.com/gpu-memory": 9000}}
    )
    assert (requests.gpus(), requests.total("cpu")) == (3, 500)
