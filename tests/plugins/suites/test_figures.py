"""Every published figure, against the text of its paper."""

import re

import pytest

from evbench import registry
from evbench.runner.suite_file import read_suite

DATASETS = {
    "N-MNIST": "nmnist",
    "N-M": "nmnist",
    "N-Caltech101": "ncaltech101",
    "N-Cal": "ncaltech101",
    "N-CARS": "ncars",
    "N-Cars": "ncars",
    "CIFAR10-DVS": "cifar10-dvs",
    "ASL-DVS": "asl-dvs",
    "ASL": "asl-dvs",
}
# The suites' words for what the papers call otherwise.
ALIASES = {"ACDF": "Ours", " on two channels": ""}
CHANNELS = {
    r"\hat{\mathcal{E}}_I^{rfd}": "refined",
    r"\hat{\theta}": "threshold",
    r"\mathcal{E}_I": "integral",
    r"\mathcal{E}_C": "count",
    r"\mathcal{E}_T": "temporal",
    ", ": " + ",
    r"\{": "",
    r"\}": "",
    "$": "",
}
# The text that comes last before each table's rows.
HEADINGS = {
    "evrepsl-table2": "\nTABLE II\n",
    "evrepsl-table3": "\nTABLE III\n",
    "evrepsl-table4": "\nTABLE IV\n",
    "evrepsl-table5": "\nTABLE V\n",
    "evrepsl-table6": "\nTABLE VI\n",
    "evrepsl-table7": "\nTABLE VII\n",
    "evrepsl-table8": "\nTABLE VIII\n",
    "evrepsl-table9": "\nTABLE IX\n",
    "acdf-table1": "| Method | N-M ",
    "acdf-table2": "| Method | Params",
    "acdf-table3": "| Event Count",
    "acdf-table3-us": "| Event Count",
}


def replaced(text, words):
    for old, new in words.items():
        text = text.replace(old, new)
    return text


def own_table(name):
    """Tables IV and V share their suite."""
    return read_suite(name).published[name == "evrepsl-table5"]


def printed(shared, name):
    """The cells of the last heading line, and each row's names and figures."""
    text = (shared / "papers" / f"{name.partition('-')[0]}.txt").read_text("utf-8")
    heading, rows = [], []
    for line in text[text.index(HEADINGS[name]) :].splitlines():
        line = re.sub(r"</?u>|,? \[\d+\]|[♣♠♥★]", "", line)
        cells = list(filter(None, map(str.strip, re.split("[\t|]", line))))
        figures = [cell for cell in cells if re.fullmatch(r"\d+\.\d+|[-–]", cell)]
        if figures:
            names = [replaced(cell, CHANNELS) for cell in cells[: -len(figures)]]
            names += [re.sub(r" \(.*\)", "", each) for each in names]
            rows.append((names, [None if cell in "-–" else float(cell) for cell in figures]))
        elif rows:
            return heading, rows
        elif cells:
            heading = cells
    raise AssertionError(f"{name} does not end")


def test_every_suite_with_figures_is_checked():
    names = registry.installed().entries["suite"]
    assert {name for name in names if read_suite(name).published} == set(HEADINGS)


@pytest.mark.parametrize("name", HEADINGS)
def test_figures_and_methods_are_as_printed(shared, name):
    table = own_table(name)
    for row, (names, figures) in zip(table.rows, printed(shared, name)[1], strict=True):
        assert replaced(row.method, ALIASES) in names
        assert [value if value == value else None for value in row.values] == figures


@pytest.mark.parametrize("name", HEADINGS)
def test_columns_are_as_printed(shared, name):
    heading, _ = printed(shared, name)
    table = own_table(name)
    columns = [(c.dataset, c.metric, c.sequence, c.scale) for c in table.columns]
    if datasets := [DATASETS[cell] for cell in heading if cell in DATASETS]:
        scale = 0.01 if name.startswith("acdf") else 1
        assert columns == [(dataset, "accuracy", "all", scale) for dataset in datasets]
    elif "AEE" in heading:
        suffix = "_dense" if name == "evrepsl-table5" else ""
        assert columns == [
            ("mvsec", {"A": "aee", "O": "outliers"}[cell[0]] + suffix, f"indoor_flying{n}", 1)
            for cell, n in zip(heading, "112233", strict=True)
        ]
    elif heading:
        units = {
            "Params(M)": ("parameters", 1e6),
            "MACs(G)": ("macs", 1e9),
            "Time(ms)": ("latency_ms", 1),
            "Time [ms] ↓": ("latency_ms", 1),
            "Speed [kEv/s] ↑": ("events_per_s", 1e3),
        }
        assert [column[1::2] for column in columns] == [units[cell] for cell in heading[1:]]
    else:
        text = (shared / "papers" / "acdf.txt").read_text("utf-8")
        counts = re.findall(r"\d+", re.search(r"numbers of events \((.*?)\)", text)[1])
        assert [column[0].partition("=")[2] for column in columns] == counts
