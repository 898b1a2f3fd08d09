"""`evbench report` over 10,000 trials, start-up included. The goal is under 10 s."""

import pytest

from tests.report.example import classified
from tests.report.records import save

SHAPES = {"100 tables of 20 rows": (100, 20), "1000 of 2": (1000, 2), "1 of 2000": (1, 2000)}


@pytest.fixture(scope="module", params=SHAPES)
def results(request, tmp_path_factory):
    tables, rows = SHAPES[request.param]
    records = (
        classified(f"r{row}", 0.9 - 0.2 * row / rows, seed, "0123456789", dataset=f"d{table}")
        for table in range(tables)
        for row in range(rows)
        for seed in range(5)
    )
    return save(records, tmp_path_factory.mktemp("results"))


@pytest.mark.parametrize("format", ["table", "csv", "latex", "html"])
def test_report_on_ten_thousand_trials(benchmark, cli, results, format):
    benchmark.pedantic(cli, ("report", results, "--format", format), rounds=1)
