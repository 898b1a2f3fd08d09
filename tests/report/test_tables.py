from dataclasses import replace

import pytest

import evbench
from evbench.contracts.task import Metric, Score
from evbench.report.costs import join_costs, pareto_front
from evbench.report.sections import build_sections
from evbench.report.tables import build_tables
from evbench.report.text import number
from evbench.runner.record import PluginInfo, Published, SuiteInfo
from tests.report.records import AEE, DATA, MACHINE, newer, plugin, record, rows, save, timed

GOOD, CLOSE, POOR = [0.90, 0.92, 0.91], [0.91, 0.90, 0.91], [0.70, 0.71, 0.72]


def sections(records):
    return build_sections(build_tables(records))


def only(records):
    (section,) = sections(records)
    return section


def column(sheet, heading):
    found = next(column for column in sheet.columns if column.heading == heading)
    return {name.text: cell.text for (name, *_), cell in zip(sheet.lines, found.cells, strict=True)}


def test_ties_are_marked_and_the_floor_takes_no_part():
    section = only(rows({"poor": POOR, "close": CLOSE, "floor": [0.99] * 3, "good": GOOD}))
    verdicts = column(section.sheets[0], "verdict")
    assert verdicts == {"good": "tied", "close": "tied", "poor": "worse", "floor": ""}
    assert list(verdicts) == ["good", "close", "poor", "floor"]
    assert [cell.place for cell in section.sheets[0].columns[1].cells] == [1, 2, 0, 0]
    assert section.verdict.headline == "good and close tie for best."
    assert "No representation beats the floor" in section.summary


def test_lower_can_be_better():
    section = only(rows({"a": GOOD, "b": POOR}, metric=AEE))
    assert section.summary == "b is best. With aee 0.710, it is 0.200 ahead of a."


def test_one_seed_gives_no_verdict():
    section = only(rows({"a": [0.9], "b": [0.1]}, outcome={"curve": [{"epoch": 1}]}))
    assert section.verdict.headline == "No verdict is possible with one seed."
    assert not section.verdict.standings


def test_a_task_without_seeds_is_not_told_to_add_some():
    answers = {"a": [1] * 90 + [0] * 10, "near": [0] * 11 + [1] * 89, "far": [0, 1] * 50}
    section = only(
        record(name, sum(own) / 100, backbone=None, outcome={"per_sample": {"accuracy": own}})
        for name, own in answers.items()
    )
    assert section.summary == (
        "Highest accuracy: a, at 0.900. The test set is too small to confirm the lead over near."
    )
    assert "Seeds" not in section.facts


def test_a_metric_takes_its_newest_definition():
    mistaken = record("a", 0.9, metric=replace(AEE, better="higher"))
    (table,) = build_tables([mistaken, newer(record("b", 0.1, metric=AEE))])
    assert [row.label for row in table.rows] == ["b", "a"]


def test_a_row_with_one_seed_is_not_tested():
    section = only(rows({"a": GOOD, "b": POOR, "lucky": [0.99]}))
    assert section.verdict.headline == "a is best of those tested."
    assert "Not tested, with one seed: lucky." in section.summary


def test_failed_and_missing_trials_show_and_enter_no_mean():
    unfinished = [
        record("a", 0.0, 3, status="failed", error="diverged\nat epoch 2"),
        record("a", None, 4, status="pending"),
        record("b", error="diverged"),
        record("c", status="pending"),
    ]
    section = only(rows({"a": GOOD}) + unfinished)
    assert column(section.sheets[0], "accuracy") == {"a": "0.910", "b": "failed", "c": "missing"}
    assert column(section.sheets[0], "trials")["a"] == "3 done, 1 failed, 1 missing"
    assert section.facts["Failed"] == "a and b (diverged)"


def test_protocols_are_never_pooled_and_namesakes_are_told_apart():
    longer = PluginInfo("classification", "classification", {"epochs": 9})
    records = [
        record("a", 0.1),
        record("a", 0.2, task=longer),
        record("a", 0.3, data=replace(DATA, fingerprint="beef", subset=True, simulated=True)),
        timed("a", 1),
        timed("a", 2, environment=replace(MACHINE, hardware="Other CPU")),
    ]
    assert [section.marked_title for section in sections(records)] == [
        "classification on shapes with eff [data beef] (simulated data, subset)",
        "classification on shapes with eff [data f00d]",
        "classification on shapes with eff [epochs=9, data f00d]",
        "throughput on shapes [Other CPU]",
        "throughput on shapes [Test CPU]",
    ]


def test_rows_take_their_newest_label_and_name_their_weights():
    records = [
        record(PluginInfo("voxel", "voxel", {"bins": 5}), 0.9),
        newer(record(PluginInfo("voxel", "voxel:bins=5", {"bins": 5}), 0.8, seed=1)),
        record(PluginInfo("net", "net", weights="one"), 0.7),
        record(PluginInfo("net", "net", weights="two"), 0.6),
    ]
    section = only(records)
    expected = {"voxel:bins=5": "0.850", "net [one]": "0.700", "net [two]": "0.600"}
    assert column(section.sheets[0], "accuracy") == expected
    assert section.facts["Weights"] == "net [one]: one; net [two]: two"


def grid(validation_only):
    return [
        record(
            "a",
            None if validation_only else tested,
            task=PluginInfo("classification", "classification:lr=1,2", {"lr": lr}),
            candidates={"lr": [1, 2]},
            validation_only=validation_only,
            outcome={"scores": [Score("val_accuracy", validated)]},
        )
        for lr, validated, tested in [(1, 0.6, 0.9), (2, 0.7, 0.5)]
    ]


def test_validation_chooses_the_settings():
    section = only(grid(validation_only=False))
    assert column(section.sheets[0], "accuracy") == {"a": "0.500"}
    assert section.facts["Chosen by validation"] == "a: lr=2"


def test_validation_only_shows_every_point():
    section = only(grid(validation_only=True))
    assert column(section.sheets[0], "val_accuracy") == {"a (lr=2)": "0.700", "a (lr=1)": "0.600"}
    assert "validation only" in section.title


def test_the_floor_of_a_grid_is_one_row_without_settings():
    # It runs at the point that is listed first, which may differ from one command to the next.
    points = grid(validation_only=True)
    floors = [replace(point, representation=plugin("floor")) for point in points]
    names = column(only(points + floors).sheets[0], "val_accuracy")
    assert list(names) == ["a (lr=2)", "a (lr=1)", "floor"]


def test_left_out_counts_are_stated():
    data = replace(DATA, left_out={"empty files": 2, "damaged files": 0})
    records = [
        record("a", 0.9, seed, data=data, outcome={"details": {"left_out": {"no flow": 3 + seed}}})
        for seed in range(2)
    ]
    assert only(records).facts["Left out"] == "empty files: 2; no flow: 3 to 4"


def test_a_table_trained_in_two_precisions_says_so():
    def trained(precision, **values):
        return rows(values, outcome={"details": {"precision": precision}})

    alike = trained("bfloat16", a=[0.9], b=[0.8])
    assert "Precisions differ" not in only(alike).facts
    mixed = only(alike + trained("float32", c=[0.7]))
    assert mixed.facts["Precisions differ"] == "bfloat16 for a and b; float32 for c"


def test_published_figures_stand_beside_and_never_enter_the_verdict():
    figures = [
        Published("Paper", "A", "aee", 1.0, representation="a"),
        Published("Paper", "A", "aee", 2.5, "indoor", "a"),
        Published("Paper", "Other", "aee", 0.1),
        Published("Paper", "Not run", "aee", 0.2, representation="z"),
    ]
    suite = SuiteInfo("paper", "Table IV", ["2 epochs, not 200"], figures)
    outcome = {"scores": [Score("aee", 2.0, "indoor")]}
    section = only(rows({"a": GOOD}, metric=AEE, suite=suite, outcome=outcome))
    main, by_sequence, apart = section.sheets
    assert (column(main, "published"), column(main, "difference")) == (
        {"a": "1.000"},
        {"a": "-0.090"},
    )
    assert column(by_sequence, "difference") == {"a": "-0.500"}
    assert column(apart, "aee") == {"Other": "0.100", "Not run": "0.200"}
    assert section.facts["Published figures"] == "Paper"
    assert section.facts["Departures"] == "2 epochs, not 200"
    assert "departs" in section.marked_title
    assert "Other" not in section.summary


def test_noise_levels_are_grouped_by_kind_in_numeric_order():
    scores = [Score("accuracy", 0.5, name) for name in ["hot=10", "hot=2", "jitter=1e-05"]]
    _, hot, jitter = only([record("a", 0.9, outcome={"scores": scores})]).sheets
    assert [column.heading for column in hot.columns[1:]] == ["2", "10"]
    assert jitter.caption == "accuracy by jitter level"


@pytest.mark.parametrize(("repeats", "doubted"), [(1, True), (50, False)])
def test_a_small_test_set_shows_as_a_wide_interval(repeats, doubted):
    answers = {"a": [1, 1, 1, 1, 1, 1, 1, 0, 0, 1, None], "b": [1, 1, 1, 1, 1, 0, 0, 1, 0, 1, 1]}
    records = [
        record(name, score, seed, outcome={"per_sample": {"accuracy": answers[name] * repeats}})
        for name, score in [("a", 0.8), ("b", 0.7)]
        for seed in range(3)
    ]
    section = only(records)
    ((low, high),) = section.verdict.gaps.values()
    assert low < -0.1 < high
    assert (high > 0) == doubted == ("too small to confirm" in section.summary)


def test_timings_tie_where_they_overlap():
    section = only([timed("a", 1.0), timed("b", 1.01), timed("c", 2.0)])
    assert column(section.sheets[0], "verdict") == {"a": "tied", "b": "tied", "c": "worse"}
    assert "Test CPU" in section.facts["Hardware"]


def test_a_count_is_ranked_without_a_test():
    counts = {"metric": Metric("parameters", "", "lower"), "timed": True}
    section = only(rows({"a": [2_500_000], "b": [2_400_000]}, **counts))
    assert section.summary == "Lowest parameters: b, at 2.400 M."


def test_costs_join_by_dataset_and_representation():
    records = rows({"good": GOOD, "close": CLOSE, "poor": POOR, "slow": [0.8] * 3})
    records += [timed(n, ms) for n, ms in {"good": 9, "close": 2, "poor": 1, "slow": 5}.items()]
    records += [timed("good", 0.1, dataset="other"), timed("good", 0.1, backbone=plugin("eff"))]
    table = (tables := build_tables(records))[0]
    (costs,) = join_costs(tables)[table]
    assert [row.label for row in pareto_front(table, costs.latencies)] == ["poor", "close", "good"]
    assert "close encodes fastest, in 2.000 ms on Test CPU" in sections(records)[0].summary


def test_costs_do_not_join_other_data_of_the_same_name():
    other = replace(DATA, fingerprint="beef")
    assert not sections([record("a", 0.9), timed("a", 1, data=other)])[0].costs
    # These options change the fingerprint of the same files.
    for option in ({"validation_only": True}, {"test_on": plugin("shapes")}):
        assert sections([record("a", 0.9, data=other, **option), timed("a", 1)])[0].costs


def test_encoding_times_stand_beside_the_scores_with_their_workload():
    timing = timed("good", 2)
    timing.outcome.details["events_per_call"] = 12345.6
    scores, times = sections([*rows({"good": GOOD, "poor": POOR, "floor": [0.5] * 3}), timing])
    assert column(scores.sheets[0], "encoding (ms)") == {"good": "2.000", "poor": "–", "floor": ""}
    assert times.facts["Timed"] == "12,346 events a call on average"
    assert scores.facts["Encoding"].startswith("throughput on Test CPU")
    assert scores.facts["Encoding"].endswith(times.facts["Timed"])


def test_mean_rank_counts_only_representations_on_every_dataset():
    records = rows({"a": [0.9], "b": [0.8], "c": [0.7], "once": [1.0]}, dataset="one")
    records += rows({"a": [0.5], "b": [0.5], "c": [0.6], "floor": [0.9]}, dataset="two")
    records += rows({"a": [0.1], "b": [0.9]}, dataset="three", backbone=plugin("resnet"))
    summary = sections(records)[-1]
    assert column(summary.sheets[0], "mean rank") == {"a": "1.75", "c": "2.00", "b": "2.25"}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0.000"),
        (3e38, "3.00e+38"),
        (0.9614, "0.961"),
        (12.345, "12.35"),
        (0.00042, "0.000420"),
        (3.2e7, "32.00 M"),
    ],
)
def test_numbers(value, text):
    assert number(value) == text


def before_and_after_an_edit(backbone):
    old, new = (PluginInfo(backbone, backbone, code=code) for code in ("0ld", "new"))
    later = map(newer, rows({"evrep": GOOD}, backbone=new))
    return [*rows({"voxel": POOR}, backbone=old), *later]


def test_an_edit_to_a_users_backbone_starts_another_table(tmp_path):
    records = before_and_after_an_edit("net.py:Net")
    assert [(t.distinction, t.rows[0].label) for t in build_tables(records)] == [
        (" [backbone code 0ld]", "voxel"),
        (" [backbone code new]", "evrep"),
    ]
    assert evbench.load_results(save(records, tmp_path)).table.nunique() == 2


def test_rows_that_met_another_version_of_a_built_in_are_named():
    facts = only(before_and_after_an_edit("eff")).facts
    assert facts["Code differs"] == "an earlier version of the backbone ran voxel"


def test_a_time_from_before_an_edit_does_not_stand_beside_the_new_score():
    old, new = (PluginInfo("mine", "mine", code=code) for code in ("old", "new"))
    records = [timed(old, 1), timed("voxel", 2), newer(record(new, 0.9)), record("voxel", 0.8)]
    (costs,), _ = join_costs(build_tables(records)).values()
    assert {row.label: time for row, time in costs.latencies.items()} == {"voxel": 2}


def test_merging_says_what_it_sets_aside(tmp_path, caplog):
    other = replace(MACHINE, versions={"numpy": "3"})
    mine = save(rows({"voxel": GOOD}), tmp_path / "mine")
    theirs = save([newer(record("voxel", 0.5, 7, environment=other))], tmp_path / "theirs")
    (mine / "linked").symlink_to(theirs)
    assert list(evbench.load_results(mine, theirs).seed) == [7]
    assert "3 of voxel's trials" in caplog.text
    assert f"not following the link {mine / 'linked'}" in caplog.text
