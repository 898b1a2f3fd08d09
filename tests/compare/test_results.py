"""Verdicts on stored results."""

import json
from dataclasses import replace

import numpy as np
import pytest

from evbench import DataError, Metric, Score, UsageError
from evbench.compare.changes import Bursts, Scores, Timing
from evbench.compare.findings import Rules, compare, judge, passes
from evbench.compare.reading import read_sides
from evbench.compare.rows import rows_of
from evbench.runner.record import PluginInfo
from evbench.timing import PACE
from tests.report.records import (
    ACCURACY,
    AEE,
    DATA,
    LATENCY,
    MACHINE,
    newer,
    record,
    rows,
    save,
    timed,
)

RULES = Rules(0.1, 0.02)


def verdicts(base, new, rules=RULES):
    found = compare(rows_of(base), rows_of(new), rules)
    return [finding.verdict for finding in found], passes(found)


def graded(right, seed=0):
    outcomes = [float(index < right) for index in range(200)]
    return record("a", right / 200, seed, outcome={"per_sample": {"accuracy": outcomes}})


@pytest.mark.parametrize(
    ("base", "new", "verdict"),
    [
        ([0.9, 0.8, 0.7], [0.9, 0.8, 0.7], "unchanged"),
        ([0.90, 0.91, 0.92], [0.70, 0.73, 0.71], "regression"),
        ([0.70, 0.73, 0.71], [0.90, 0.91, 0.92], "improvement"),
        ([0.90, 0.91, 0.92], [0.895, 0.905, 0.915], "unchanged"),
        ([0.9, 0.6, 0.8], [0.6, 0.85, 0.7], "inconclusive"),
        ([0.9], [0.5], "inconclusive"),
        ([0.0, 0.0], [0.5, 0.5], "improvement"),
    ],
)
def test_scores_over_seeds(base, new, verdict):
    expected = [verdict], verdict != "regression"
    trained = {"curve": [{"epoch": 1}]}
    assert verdicts(*(rows({"a": side}, outcome=trained) for side in (base, new))) == expected


@pytest.mark.parametrize(
    ("base", "new", "metric", "verdict"),
    [
        ([0.99, 0.98], [0.65, 0.25], ACCURACY, "regression"),
        ([0.99, 0.98], [0.97, 0.25], ACCURACY, "inconclusive"),
        ([0.99, 0.89], [0.65, 0.25], ACCURACY, "inconclusive"),
        ([1.0, 1.01], [3.0, 9.0], AEE, "regression"),
        ([1.0, 1.01], [0.1, 0.7], AEE, "inconclusive"),
    ],
)
def test_a_collapse_cannot_hide_in_the_spread_that_it_causes(base, new, metric, verdict):
    sides = (rows_of(rows({"a": side}, metric=metric)) for side in (base, new))
    (finding,) = compare(*sides, RULES)
    assert finding.change.low < 0 < finding.change.high
    assert finding.verdict == verdict
    assert ("every seed" in finding.note) == (verdict == "regression")


def test_a_lone_score_without_training_is_exact():
    assert verdicts([record("a", 0.9)], [record("a", 0.8)])[0] == ["regression"]
    assert verdicts([record("a", 0.9)], [record("a", 0.899)])[0] == ["unchanged"]


def test_a_timed_task_has_exact_counts_and_untestable_times():
    def side(factor):
        metrics = [LATENCY, Metric("macs", "", "lower"), Metric("compile_s", "s", "lower")]
        entry = timed("a", 1, metrics=metrics)
        entry.outcome.scores.extend([Score("macs", factor), Score("compile_s", factor)])
        return rows_of([entry])

    found = {finding.metric.name: finding.verdict for finding in compare(side(1), side(2), RULES)}
    assert found == {"latency_ms": "unchanged", "macs": "regression"}


def test_a_lower_error_is_better():
    low, high = rows({"a": [1.0, 1.1]}, metric=AEE), rows({"a": [2.0, 2.1]}, metric=AEE)
    assert verdicts(low, high)[0] == ["regression"]
    assert verdicts(high, low)[0] == ["improvement"]


def test_paired_samples_give_one_seed_power():
    assert verdicts([graded(180)], [graded(165)])[0] == ["regression"]
    assert verdicts([graded(100)], [graded(97)])[0] == ["inconclusive"]
    assert verdicts([graded(180)], [graded(165, seed=1)])[0] == ["inconclusive"]


@pytest.mark.parametrize("seeds", [2, 3])
def test_the_luck_of_training_is_seldom_a_regression(seeds):
    random = np.random.default_rng(0)

    def side():
        outcomes = random.random((seeds, 200)) < random.normal(0.8, 0.04, (seeds, 1))
        return Scores(dict(enumerate(outcomes.mean(axis=1))), outcomes.tolist())

    called = [judge(side(), side(), ACCURACY, RULES)[1] for _ in range(200)]
    assert called.count("regression") <= 10


@pytest.mark.parametrize("seeds", [2, 3])
def test_the_interval_over_seeds_holds_the_truth_95_times_in_100(seeds):
    draws = np.random.default_rng(0).normal(0.8, 0.04, (3000, 2, seeds))
    changes = [
        Scores(dict(enumerate(new)), []).change_from(Scores(dict(enumerate(base)), []), 1)
        for base, new in draws
    ]
    assert np.mean([low < 0 < high for _, low, high in changes]) == pytest.approx(0.95, abs=0.015)


def test_a_drop_that_every_seed_shares_shows_through_their_spread():
    base = rows({"a": [0.6, 0.7, 0.8]})
    assert verdicts(base, rows({"a": [0.55, 0.652, 0.749]}))[0] == ["regression"]
    assert verdicts(base, rows({"a": [0.749, 0.55, 0.652]}))[0] == ["inconclusive"]


def test_interleaving_cancels_drift_of_twice_the_time():
    random = np.random.default_rng(0)

    def called(factor):
        drift = random.uniform(1, 2, (4, 6))
        base, new = (drift * random.lognormal(0, 0.03, (4, 1)) for _ in range(2))
        return judge(Bursts(base), Bursts(factor * new), LATENCY, RULES)[1]

    assert "regression" not in [called(1) for _ in range(100)]
    assert [called(1.3) for _ in range(100)].count("regression") >= 95


@pytest.mark.parametrize(
    ("factor", "verdict"),
    [(1.02, "unchanged"), (1.13, "inconclusive"), (1.3, "regression"), (0.5, "improvement")],
)
def test_timings_allow_for_the_luck_of_a_process(factor, verdict):
    assert verdicts([timed("a", 1)], [timed("a", factor)])[0] == [verdict]


def test_a_slower_machine_is_no_regression():
    base, new = timed("a", 1), timed("a", 2)
    base.outcome.details[PACE], new.outcome.details[PACE] = 1e-5, 2e-5
    assert verdicts([base], [new])[0] == ["inconclusive"]


def test_rows_match_across_code_versions_and_spellings():
    def side(label, code, parameters, value):
        info = PluginInfo("voxel", label, parameters, code, weights=code)
        machine = replace(MACHINE, hardware=code, versions={"torch": code})
        return [record(info, value, seed, environment=machine) for seed in range(2)]

    base = side("voxel", "old", {"bins": 5}, 0.9)
    assert verdicts(base, side("voxel:bins=5", "new", {"bins": 5}, 0.5))[0] == ["regression"]
    assert verdicts(base, side("voxel", "new", {"bins": 5, "more": 1}, 0.5))[0] == ["regression"]
    other = side("voxel:bins=9", "old", {"bins": 9}, 0.9)
    assert verdicts(base, other) == (["missing", "added"], False)


def test_what_could_not_be_checked_does_not_pass():
    kept, done, failed = record("kept", 0.9), record("a", 0.9), record("a", error="boom")
    elsewhere = timed("a", 1, environment=replace(MACHINE, hardware="Another CPU"))
    for base, new, verdict in [
        ([done], [], "missing"),
        ([done], [failed], "failed"),
        ([failed], [done], "failed"),
        ([], [failed], "failed"),
        ([done], [done, record("a", seed=1, status="pending")], "failed"),
        ([done], [replace(done, data=replace(DATA, fingerprint="other"))], "incomparable"),
        ([timed("a", 1)], [elsewhere], "incomparable"),
    ]:
        found, passed = verdicts([kept, *base], [kept, *new])
        assert (set(found), passed) == ({"unchanged", verdict}, False)
    assert verdicts([kept], [kept, done]) == (["unchanged", "added"], True)
    assert verdicts([], [done]) == (["added"], False)
    assert verdicts([record("floor", 0.1)], [record("floor", 0.1)]) == ([], False)


def test_a_failure_at_a_point_that_validation_did_not_choose_does_not_pass():
    def point(lr, value):
        task = PluginInfo("classification", "classification:lr=1,2", {"lr": lr})
        scores = [Score("val_accuracy", value)] if value else []
        return record("a", value, task=task, candidates={"lr": [1, 2]}, outcome={"scores": scores})

    base = [point(1, 0.9), point(2, 0.8)]
    assert verdicts(base, base) == (["unchanged"], True)
    assert verdicts(base, [point(1, 0.9), point(2, None)]) == (["failed"], False)


def test_a_reused_folder_is_judged_by_the_latest_defaults():
    before = record(PluginInfo("voxel", "voxel", {"bins": 5}), 0.9)
    after = newer(record(PluginInfo("voxel", "voxel", {"bins": 1}), 0.5))
    assert verdicts([before], [before, after]) == (["unchanged", "regression"], False)


def test_so_is_one_whose_backbone_has_other_defaults():
    def with_gain(gain, value):
        return record("voxel", value, backbone=PluginInfo("net", "net", {"gain": gain}))

    before, after = with_gain(1, 0.9), newer(with_gain(0, 0.5))
    assert verdicts([before], [before, after]) == (["unchanged", "regression"], False)


def test_a_second_broken_seed_does_not_hide_a_collapse_from_a_lone_one():
    assert verdicts([graded(198)], [graded(50), graded(130, seed=1)]) == (["regression"], False)
    assert verdicts([graded(190)], [graded(188), graded(130, seed=1)]) == (["inconclusive"], True)


def test_exact_counts_are_compared_across_machines():
    def counted(macs, hardware):
        metrics, machine = (
            [LATENCY, Metric("macs", "", "lower")],
            replace(MACHINE, hardware=hardware),
        )
        scores = {"scores": [Score("macs", macs)]}
        fields = {"metrics": metrics, "environment": machine, "timed": True}
        return [record("a", 1, metric=LATENCY, outcome=scores, **fields)]

    base, new = counted(100, "One CPU"), counted(200, "Another")
    assert verdicts(base, new, replace(RULES, metrics=["macs"])) == (["regression"], False)
    assert verdicts(base, new) == (["incomparable"], False)


def test_retrained_files_of_one_name_are_not_paired_by_chance():
    def net(content, value):
        return record(PluginInfo("net", "net:weights=best", {"weights": content}), value)

    base = [net("a", 0.9), net("b", 0.9)]
    assert verdicts(base, [net("c", 0.1), net("d", 0.9)]) == (["incomparable"], False)
    assert verdicts(base, [net("c", 0.1), net("b", 0.9)]) == (["unchanged", "regression"], False)


def test_a_baseline_from_several_machines_is_met_on_the_same_one():
    elsewhere = newer(timed("a", 9, environment=replace(MACHINE, hardware="Another CPU")))
    assert verdicts([timed("a", 1), elsewhere], [timed("a", 2)])[0] == ["regression"]


def test_one_metric_alone():
    base, new = [record("a", 0.9), timed("a", 1)], [record("a", 0.9)]
    assert verdicts(base, new, replace(RULES, metrics=["accuracy"])) == (["unchanged"], True)


def test_a_misspelt_metric_is_refused_beside_a_good_one(tmp_path, cli):
    save([record("a", 0.9), timed("a", 1)], tmp_path / "base")
    save([record("a", 0.9), timed("a", 9)], tmp_path / "new")
    options = "--metric", "accuracy", "--metric", "latency"
    assert "latency_ms" in cli("compare", "base", "new", *options, status=2).stderr


def benchmarks(file, median, rounds=100, processor="One CPU"):
    spread = {"min": 0.95, "q1": 0.98, "median": 1, "q3": 1.02}
    stats = {name: share * median for name, share in spread.items()} | {"rounds": rounds}
    session = {
        "machine_info": {"node": file.name, "cpu": {"brand_raw": processor}},
        "benchmarks": [{"fullname": "test_a.py::test_a", "stats": stats}],
    }
    file.write_text(json.dumps(session), "utf-8-sig")
    return file


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        ({"median": 1}, "unchanged"),
        ({"median": 1.3}, "regression"),
        ({"median": 3, "rounds": 1}, "inconclusive"),
        ({"median": 0}, "inconclusive"),
        ({"median": 1, "processor": "Another CPU"}, "incomparable"),
    ],
)
def test_pytest_benchmark_files(new, verdict, tmp_path):
    sides = read_sides(benchmarks(tmp_path / "a", 1), benchmarks(tmp_path / "b", **new))
    assert [finding.verdict for finding in compare(*sides, RULES)] == [verdict]


def test_two_rounds_of_which_one_compiled_are_inconclusive():
    cold = Timing(low_quartile=1, value=500, high_quartile=1000, best=1, count=2)
    assert judge(cold, cold, LATENCY, RULES)[1] == "inconclusive"


def test_bad_input_is_named(tmp_path):
    folder, file = save([record("a", 0.9)], tmp_path / "base"), tmp_path / "other.json"
    file.write_text("[]")
    for base, new, error, words in [
        (folder, tmp_path / "absent", DataError, "no such folder"),
        (folder, file, UsageError, "two results folders"),
        (tmp_path, folder, UsageError, "lies inside"),
        (file, file, DataError, "other.json is not what"),
    ]:
        with pytest.raises(error, match=words):
            read_sides(base, new)
    next(folder.glob("trials/*.json")).write_text("{")
    for base in (folder, folder / "trials"):
        with pytest.raises(DataError, match="a record cannot be read"):
            read_sides(base, save([], tmp_path / "new"))


def test_markdown_keeps_names_as_text(tmp_path, cli):
    name = "a|<b>@team"
    save([timed(name, 1)], tmp_path / "base")
    save([timed(name, 2)], tmp_path / "new")
    page = cli("compare", "base", "new", "--format", "markdown", status=1).stdout
    assert "**Failed.** 1 regression." in page
    assert r"| a\|&lt;b&gt;\@team | latency_ms | regression | 1.000 | 2.000 | +100.0% |" in page
