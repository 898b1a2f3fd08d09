"""Joins a table of scores to the encoding times measured on the same dataset."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evbench.contracts.task import OVERALL
from evbench.files import digest
from evbench.report.tables import Row, Table, direction
from evbench.report.text import number
from evbench.report.verdict import Standing, Verdict
from evbench.runner.record import Record

LATENCY = "latency_ms"


@dataclass(frozen=True)
class Costs:
    timed: Table
    latencies: dict[Row, float]
    """Milliseconds, by row of the table of scores."""


def join_costs(tables: Sequence[Table]) -> dict[Table, list[Costs]]:
    """For each table of scores, its costs on each machine, the latest measured first."""
    timed: dict[str, list[Table]] = defaultdict(list)
    for table in sorted(tables, key=lambda table: table.newest.stamp, reverse=True):
        # With a backbone, the latency would be that of a prediction and not of the encoding.
        if table.newest.timed and not table.newest.backbone:
            timed[_dataset_id(table)].append(table)
    joined: dict[Table, list[Costs]] = {table: [] for table in tables}
    for table in tables:
        for source in [] if table.newest.timed else timed[_dataset_id(table)]:
            latencies = _latencies(table, source)
            if latencies and not _files_differ(table.newest, source.newest):
                joined[table].append(Costs(source, latencies))
    return joined


def _latencies(table: Table, timed: Table) -> dict[Row, float]:
    timings = {row.representation_id: row for row in timed.rows}
    return {
        row: estimate.mean
        for row in table.contenders
        if (timing := timings.get(row.representation_id))
        and (estimate := timing.estimates.get((LATENCY, OVERALL)))
        and estimate.mean > 0
        and not _edited_since(timing.newest, row.newest)
    }


def _edited_since(timing: Record, score: Record) -> bool:
    return timing.representation.code != score.representation.code and timing.stamp < score.stamp


def _dataset_id(table: Table) -> str:
    return digest((table.newest.test_on or table.newest.dataset).identity)


def _files_differ(one: Record, other: Record) -> bool:
    """Fingerprints tell only if they cover the same sides of the same dataset."""
    alike = one.validation_only == other.validation_only and not (one.test_on or other.test_on)
    return alike and one.data.fingerprint != other.data.fingerprint


def pareto_front(table: Table, latencies: Mapping[Row, float]) -> list[Row]:
    """The rows that no other beats on both score and time, fastest first."""
    merit = {row: direction(table.headline) * table.score(row) for row in latencies}
    front: list[Row] = []
    for row in sorted(latencies, key=lambda row: (latencies[row], -merit[row])):
        if not front or merit[row] > merit[front[-1]]:
            front.append(row)
    return front


def cost_remarks(verdict: Verdict, costs: Costs) -> list[str]:
    """What the best row costs; among several, the cheapest."""
    top = [row for row, standing in verdict.standings.items() if standing != Standing.WORSE]
    if not top or any(row not in costs.latencies for row in top):
        return []
    cheapest = min(top, key=lambda row: costs.latencies[row])
    time = f"{number(costs.latencies[cheapest])} ms on {costs.timed.newest.environment.hardware}"
    if len(top) == 1:
        return [f"{cheapest.label} encodes in {time}."]
    return [f"Of those that tie, {cheapest.label} encodes fastest, in {time}."]
