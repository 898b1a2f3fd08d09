from dataclasses import replace

import pytest

from evbench.contracts.task import Score
from evbench.report import render
from evbench.runner.record import PluginInfo
from tests.report.records import AEE, DATA, plugin, record
from tests.report.test_tables import column, sections


def tried(name, value, seed=0, *, epochs=1, metric=AEE, levels=(), **fields):
    sequences = ["all", *levels] if value else []
    scores = [Score(f"val_{metric.name}", value, sequence) for sequence in sequences]
    task = PluginInfo("flow", f"flow:epochs={epochs}", {"epochs": epochs})
    defaults = {"task": task, "validation_only": True, "outcome": {"scores": scores}}
    return record(name, None, seed, metric=metric, **defaults | fields)


SEARCH = [
    tried("a", 3.0),
    tried("b", 2.0),
    tried("floor", 0.1),
    tried("a", 1.0, epochs=2),
    tried("a", 1.2, 1, epochs=2),
    tried("b", None, epochs=2),
    tried("a", 2.5, backbone=plugin("big")),
]


def test_recipes_are_ranked_across_tables():
    overview = sections(SEARCH)[-1]
    assert overview.title == "flow on shapes, 4 recipes ranked by validation"
    assert [[cell.text for cell in line] for line in overview.sheets[0].lines] == [
        ["1", "1.100", "2", "a", "flow:epochs=2", "eff"],
        ["2", "2.000", "1", "b", "flow:epochs=1", "eff"],
        ["3", "2.500", "1", "a", "flow:epochs=1", "big"],
        ["4", "3.000", "1", "a", "flow:epochs=1", "eff"],
    ]
    assert overview.summary == (
        "a has the best val_aee, 1.100. Its recipe is flow:epochs=2 with eff. "
        "This leaves out 1 failed or missing trial."
    )


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_every_format_with_tables_ranks_recipes(format):
    text = render(SEARCH, format)
    leads = text.index("4 recipes ranked by validation") < text.index("validation only")
    assert leads == (format == "html")


@pytest.mark.parametrize(
    "other",
    [
        {"data": replace(DATA, fingerprint="beef")},
        {"data": replace(DATA, sizes={"train": 800, "validation": 200})},
        {"task": plugin("depth")},
        {"levels": ["holes=0.5"]},
        {"validation_only": False},
    ],
)
def test_scores_of_something_else_are_not_ranked_together(other):
    assert len(sections([tried("a", 1.0), tried("a", 2.0, epochs=2, **other)])) == 2


def test_a_point_of_two_grids_is_one_recipe():
    grid = {"candidates": {"epochs": [1, 2]}}
    records = [tried("a", 1.0, **grid), tried("a", 2.0, epochs=2, **grid)]
    records += [tried("a", 1.0), tried("a", 1.2, 1)]
    (sheet,) = sections(records)[-1].sheets
    assert column(sheet, "val_aee (px)") == {"1": "1.100", "2": "2.000"}


def test_tied_recipes_of_one_spec_are_told_apart():
    tasks = [PluginInfo("flow", "flow", {"epochs": epochs}) for epochs in (1, 2)]
    overview = sections([tried("a", 1.0, task=task) for task in tasks])[-1]
    assert column(overview.sheets[0], "task") == {"1": "flow [epochs=1]", "2": "flow [epochs=2]"}
    assert overview.summary == "2 recipes share the best val_aee, 1.000."
