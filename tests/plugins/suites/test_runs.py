"""Every paper's suite, and the standard one, on a few files in the official layouts."""

import pytest

import evbench
from evbench import report
from evbench.runner.experiment import Experiment
from evbench.runner.plan import plan
from evbench.runner.store import read_records
from evbench.runner.suite import load_suite
from evbench.runner.suite_file import read_suite
from tests import flow_layouts, layouts
from tests.plugins.suites.test_figures import HEADINGS

FIVE = "nmnist ncaltech101 ncars cifar10-dvs asl-dvs"
# The datasets, and the rows to run. Suites that share a protocol run it on fewer datasets.
BUDGETS = {
    "evrepsl-table2": (FIVE, "evrep"),
    "evrepsl-table3": ("ncars", "tore evrepsl"),
    "evrepsl-table4": ("mvsec", "evsurface evrepsl"),
    "evrepsl-table5": ("mvsec", "two-channel"),
    "evrepsl-table6": ("ncars", "evrepsl:channels=integral+count+temporal+threshold"),
    "evrepsl-table7": ("nmnist", "evrep:channels=count+temporal"),
    "evrepsl-table8": ("nmnist", "four-channel"),
    "evrepsl-table9": ("ncars", "hats evrep evrepsl"),
    "acdf-table1": ("nmnist ncaltech101 ncars asl-dvs", "acdf"),
    "acdf-table2": ("ncaltech101 ncars", "acdf est matrix-lstm"),
    "acdf-table3": ("ncaltech101", "frequency sae lif acdf"),
    "acdf-table3-us": ("ncaltech101", "acdf"),
}
QUICK_TIMINGS = {"evrepsl-table9": "throughput", "acdf-table2": "complexity"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The spec of each dataset."""
    folder = tmp_path_factory.mktemp("data")
    roots = {
        "nmnist": layouts.write_nmnist(folder / "nmnist", train=2, test=1),
        "ncaltech101": layouts.write_ncaltech101(folder / "ncaltech101", each=3),
        "ncars": layouts.write_ncars(folder / "ncars", train=3, test=1),
        "cifar10-dvs": layouts.write_cifar10_dvs(folder / "cifar", each=2),
        "asl-dvs": layouts.write_asl_dvs(folder / "asl", each=3),
        "dvs-gesture": layouts.write_dvs_gesture(folder / "gesture", (1, 2, 24), ("led",)),
        "mvsec": flow_layouts.write_mvsec(folder / "mvsec", frames=7),
    }
    return {name: f"{name}:root={root}" for name, root in roots.items()}


@pytest.mark.parametrize("name", HEADINGS)
def test_a_paper_suite_runs_and_shows_its_figures(name, data, tmp_path):
    datasets, rows = map(str.split, BUDGETS[name])
    frame = evbench.run(
        name,
        tasks=[f"{QUICK_TIMINGS[name]}:samples=1:seconds=0"] if name in QUICK_TIMINGS else [],
        datasets=[data[dataset] for dataset in datasets],
        representations=rows,
        backbones="eff:width=1",
        seeds=[0],
        epochs=1,
        device="cpu",
        out=tmp_path,
    )
    assert not frame.attrs["failures"]
    assert {label.partition(":")[0] for label in frame.dataset} == set(datasets)
    records = list(read_records([tmp_path]))
    for record in (record for record in records if not record.is_floor):
        label = record.representation.label
        beside = {
            (f.metric, f.sequence) for f in record.suite.published if f.representation == label
        }
        assert beside
        assert beside <= {(score.metric, score.sequence) for score in record.outcome.scores}
    text = report.render(records, "markdown")
    assert "difference" in text
    assert "Published figures" in text


@pytest.mark.parametrize("name", HEADINGS)
def test_a_paper_suite_as_it_stands_has_every_figure_and_no_departure(name, data):
    tables = read_suite(name).published
    datasets = dict.fromkeys(column.dataset.partition(":")[0] for column in tables[0].columns)
    jobs = plan(load_suite(name, Experiment(datasets=[data[d] for d in datasets])), "cpu")
    notes = {job.record.table_id: job.record.suite for job in jobs}.values()
    assert not any(note.departures for note in notes)
    figures = [figure for note in notes for figure in note.published]
    values = [value for table in tables for row in table.rows for value in row.values]
    assert len(figures) == sum(value == value for value in values)
    labels = {job.record.representation.label for job in jobs} - {"floor"}
    assert {figure.representation for figure in figures} - {None} == labels


def test_the_papers_protocols(data):
    def protocols(name):
        options = Experiment(datasets=[data[d] for d in BUDGETS[name][0].split()])
        records = [job.record for job in plan(load_suite(name, options), "cpu")]
        keys = ("epochs", "lr", "batch_size")
        recipes = {
            r.dataset.name: (r.data.split, *map(r.task.parameters.get, keys)) for r in records
        }
        return recipes, {record.seed for record in records}

    random = "random 4+1, anew for each seed"
    assert protocols("evrepsl-table2") == (
        {
            "nmnist": ("official", 10, 1e-3, 16),
            "asl-dvs": (random, 10, 1e-3, 16),
            "ncars": ("official", 100, 1e-4, 16),
            "cifar10-dvs": (random, 100, 1e-4, 16),
            "ncaltech101": (random, 300, 1e-4, 16),
        },
        set(range(10)),
    )
    recipes, seeds = protocols("acdf-table1")
    assert (set(recipes.values()), seeds) == ({("random 3+1+1, seed 2024", 5, 1e-4, 16)}, {2024})


def test_the_standard_suite_runs_on_official_splits(data, tmp_path):
    recorded = [data[name] for name in ("nmnist", "ncars", "dvs-gesture", "mvsec")]
    simulated = ["sim-shapes:train=18:test=9", "sim-flow:train=4:test=3"]
    options = {"datasets": recorded + simulated}
    jobs = plan(load_suite("standard", Experiment(**options)), "cpu")
    assert {job.record.seed for job in jobs} == set(range(5))
    assert not any("random" in job.record.data.split for job in jobs)
    frame = evbench.run(
        "standard",
        tasks=["classification", "flow", "throughput:seconds=0"],
        representations="voxel",
        backbones="eff:width=1",
        seeds=[0],
        epochs=1,
        out=tmp_path,
        **options,
    )
    assert not frame.attrs["failures"]
    assert len(frame.groupby(["task", "dataset"])) == 12
