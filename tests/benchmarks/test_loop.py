"""The live closed loop runs from end to end, with each kind of metric. Its figures are not judged."""

from click.testing import CliRunner

from benchmarks.loop.__main__ import main
from benchmarks.loop.cases import live_cases
from benchmarks.loop.experiment import TwinRun, run
from benchmarks.loop.report import markdown
from benchmarks.simulated_loop.cases import Case


def test_every_twin_is_scaled_up_and_its_new_pods_serve():
    cases = [
        Case("spike", metric, 15, startup=4, peak=6, onset=1, seconds=55, first_renewal=12)
        for metric in ("cpu", "pod rate", "total rate", "latency")
    ]
    (cluster,) = run(cases)

    assert len(cluster.twins) == 5 * len(cases)
    for twin in cluster.twins:
        assert twin.scaled_up, twin
        # Had no pod been added, a third of the load would be unserved.
        assert 0 < twin.outcome.unserved < 0.31, twin
    assert cluster.readiness_delays
    assert cluster.hpa_requests_per_minute > 0
    assert cluster.trimtab_requests_per_minute > 0
    report = markdown(cases, "a machine", [cluster])
    assert all(report.count(f"| {case} |") == 2 for case in cases)
    assert "| **Geometric mean** |" in report


def test_a_reaction_is_the_first_scale_up_after_a_renewal():
    counts = [(0, 2), (10.5, 4), (25.5, 8), (72, 6), (137, 9)]
    assert TwinRun(Case(window=60, first_renewal=10), "HPA", None, counts).reactions == [0.5, 7]


def test_the_cases_of_one_metrics_server_are_renewed_together():
    assert len({case.workload.sampling.phase for case in live_cases(3) if case.metric == "cpu"}) == 1


def test_a_filter_that_matches_nothing_lists_the_cases():
    result = CliRunner().invoke(main, ["--only", "earthquake"])
    assert result.exit_code == 2
    assert str(live_cases(0)[0]) in result.output
