"""What one side of a comparison measured, whichever kind of file it came from."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evbench.compare.changes import Bursts, Measurement, Scores, Timing
from evbench.contracts.task import Metric
from evbench.files import digest
from evbench.report import tables
from evbench.runner.record import Record
from evbench.runner.selection import shared_plugins
from evbench.timing import PACE

Measurements = dict[Metric, Measurement]


@dataclass(frozen=True)
class Row:
    table: str
    label: str
    identities: Sequence[Hashable]
    """What it is matched by, strictest first. None of them depends on code or versions."""
    conditions: Mapping[str, str]
    """What must be equal for two matched rows to be compared, such as the hardware."""
    metrics: Sequence[str]
    """The names of those that it measures, or would have measured."""
    measurements: Measurements = field(default_factory=dict)
    failure: str = ""


def rows_of(records: Iterable[Record], runs: Mapping[str, list[list[Record]]] = {}) -> list[Row]:
    """Oldest first. `runs` holds, by trial, each process's bursts of an interleaved timing."""
    rows = [
        (table, row)
        for table in tables.build_tables(records)
        for row in table.rows
        if not row.newest.is_floor
    ]
    rows.sort(key=lambda pair: pair[1].newest.stamp)
    return [_row(table, row, runs.get(row.newest.trial_id)) for table, row in rows]


def _row(table: tables.Table, row: tables.Row, runs: list[list[Record]] | None) -> Row:
    record, failure = row.newest, _failure(table, row)
    protocol = record.protocol_id, tables.compared_settings(record)
    info = record.representation
    labels = [plugin.label for _, plugin in shared_plugins(record)]
    # Labels still match once a plugin has gained a parameter or changed a default.
    identities = [
        digest(protocol, info.name, info.parameters),
        digest(protocol, info.label),
        digest(labels, record.validation_only, protocol[1], info.label),
    ]
    conditions = {"data": record.data.fingerprint}
    if record.timed:
        conditions["hardware"] = f"{record.environment.hardware} ({record.environment.device})"
    measurements = {} if failure else _scores(table, row)
    if not failure and record.timed and (timings := _timings(record, runs)):
        # A time with no raw samples behind it, such as a compile time, cannot be tested.
        measurements = {m: v for m, v in measurements.items() if not m.unit} | timings
    names = metric_names(record)
    return Row(table.title, row.label, identities, conditions, names, measurements, failure)


def metric_names(record: Record) -> list[str]:
    prefixes = ["", "val_"] if record.validation_only else [""]
    return [prefix + metric.name for metric in record.metrics for prefix in prefixes]


def _failure(table: tables.Table, row: tables.Row) -> str:
    # Validation passes over the points of a grid that failed, but a gate must not.
    for record in row.records if row.newest.validation_only else table.records:
        if record.status != "done" and record.row_id == row.newest.row_id:
            cause = record.error.strip().partition("\n")[0]
            return cause or f"seed {record.seed} did not finish"
    return ""


def _timings(record: Record, runs: list[list[Record]] | None) -> Measurements:
    metrics = [metric for metric in record.metrics if record.outcome.timings.get(metric.name)]
    if runs:
        return {m: Bursts([[_best(burst, m) for burst in run] for run in runs]) for m in metrics}
    return {metric: _timing(record, metric) for metric in metrics}


def _best(record: Record, metric: Metric) -> float:
    return (max if metric.better == "higher" else min)(record.outcome.timings[metric.name])


def _timing(record: Record, metric: Metric) -> Timing:
    samples = record.outcome.timings[metric.name]
    low, median, high = np.quantile(samples, [0.25, 0.5, 0.75]).tolist()
    pace = record.outcome.details.get(PACE)
    return Timing(low, median, high, _best(record, metric), len(samples), pace)


def _scores(table: tables.Table, row: tables.Row) -> Measurements:
    """Each metric's overall score, or its score on each sequence if it has no other."""
    measurements: Measurements = {}
    trained = any(record.outcome.curve for record in row.done)
    for metric in table.metrics:
        exact = not (trained or (row.newest.timed and metric.unit))
        if estimate := row.get(metric):
            outcomes = [record.outcome.per_sample.get(metric.name, []) for record in row.done]
            measurements[metric] = Scores(estimate.by_seed, outcomes, exact)
            continue
        for (name, sequence), estimate in row.estimates.items():
            if name == metric.name:
                part = Metric(f"{name} on {sequence}", metric.unit, metric.better)
                measurements[part] = Scores(estimate.by_seed, [], exact)
    return measurements
