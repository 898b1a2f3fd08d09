"""Groups records into tables and rows, and averages their scores over seeds."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from evbench.contracts.parameters import spell
from evbench.contracts.task import OVERALL, Metric
from evbench.files import digest
from evbench.report.statistics import half_width
from evbench.runner.frame import dataset_label
from evbench.runner.record import PluginInfo, Record
from evbench.runner.selection import chosen, current, outside_code, settings_label, table_of

_LEVEL = re.compile(r"(?P<kind>[^=]+)=(?P<level>-?\d+(\.\d*)?(e[-+]?\d+)?)")


class Estimate(NamedTuple):
    mean: float
    half_width: float
    """Of the 95% interval over seeds; NaN with one seed."""
    by_seed: dict[int, float]


@dataclass(eq=False)
class Row:
    records: list[Record]
    """Its trials, oldest first, whether or not they finished."""
    label: str
    estimates: dict[tuple[str, str], Estimate] = field(default_factory=dict)
    """By metric and sequence."""

    @property
    def newest(self) -> Record:
        return self.records[-1]

    @cached_property
    def done(self) -> list[Record]:
        return [record for record in self.records if record.status == "done"]

    @cached_property
    def representation_id(self) -> str:
        """Equal for one representation's rows in different tables."""
        return digest(self.newest.representation.identity)

    def get(self, metric: Metric, sequence: str = OVERALL) -> Estimate | None:
        return self.estimates.get((metric.name, sequence))


@dataclass(eq=False)
class Table:
    """The rows that were measured under one protocol, best first and the floor last."""

    name: str
    distinction: str
    """What sets it apart from tables of the same name, as in ` [epochs=9]`; usually empty."""
    rows: list[Row]
    records: list[Record]
    """Oldest first, with the points of a grid that validation did not choose."""

    @property
    def newest(self) -> Record:
        return self.records[-1]

    @property
    def title(self) -> str:
        return self.name + self.distinction

    @cached_property
    def seeded(self) -> bool:
        """Whether it shows signs of repeating for each seed. Records do not say so themselves."""
        return any(record.outcome.curve or record.seed for record in self.records)

    @cached_property
    def metrics(self) -> list[Metric]:
        """The metrics that have scores, headline first."""
        scored = {name for row in self.rows for name, _ in row.estimates}
        declared: dict[str, Metric] = {}
        for record in reversed(self.records):
            for metric in record.metrics:
                declared.setdefault(metric.name, metric)
        metrics = list(declared.values())
        if self.newest.validation_only:
            metrics = [
                Metric(f"val_{m.name}", m.unit, m.better) if f"val_{m.name}" in scored else m
                for m in metrics
            ]
        return [metric for metric in dict.fromkeys(metrics) if metric.name in scored] or metrics[:1]

    @property
    def headline(self) -> Metric:
        return self.metrics[0]

    @cached_property
    def contenders(self) -> list[Row]:
        """The rows with a headline score, the floor apart."""
        return [row for row in self.rows if row.get(self.headline) and not row.newest.is_floor]

    @cached_property
    def floor(self) -> Row | None:
        return next((row for row in self.rows if row.newest.is_floor), None)

    def series(self, metric: Metric) -> dict[str, dict[str, str]]:
        """A metric's sequences, by kind and level for those like `background=0.5`.

        The rest lie under the kind "", each by its own name.
        """
        names = (sequence for row in self.rows for m, sequence in row.estimates if m == metric.name)
        kinds: dict[str, dict[str, str]] = defaultdict(dict)
        for name in dict.fromkeys(names):
            if match := _LEVEL.fullmatch(name):
                kinds[match["kind"]][match["level"]] = name
            elif name != OVERALL:
                kinds[""][name] = name
        return {
            kind: {key: levels[key] for key in sorted(levels, key=float if kind else str)}
            for kind, levels in kinds.items()
        }

    def score(self, row: Row) -> float:
        """The row's headline mean, or NaN."""
        estimate = row.get(self.headline)
        return estimate.mean if estimate else math.nan

    def interval(self, row: Row) -> tuple[float, float]:
        """The ends of a contender's headline interval, which meet if it has one seed."""
        mean, width, _ = row.estimates[self.headline.name, OVERALL]
        return (mean, mean) if math.isnan(width) else (mean - width, mean + width)


def direction(metric: Metric) -> int:
    """The factor that makes a higher value of the metric the better one."""
    return 1 if metric.better == "higher" else -1


def build_tables(records: Iterable[Record]) -> list[Table]:
    """One table for each protocol, those that are timed last."""
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in sorted(current(records), key=lambda record: record.stamp):
        groups[table_of(record)].append(record)
    names = _told_apart([_title(group[-1]) for group in groups.values()])
    tables = [Table(*name, _rows(g), g) for name, g in zip(names, groups.values(), strict=True)]
    _estimate([row for table in tables for row in table.rows])
    for table in tables:
        _sort_rows(table)
    return sorted(tables, key=lambda table: (table.newest.timed, table.title))


def _rows(records: Sequence[Record]) -> list[Row]:
    points: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in chosen(records):
        points[record.row_id, compared_settings(record)].append(record)
    newest = {record.row_id: record.representation for record in records}
    names = [(info.label, _traits(info)) for info in newest.values()]
    labels = dict(zip(newest, map("".join, _told_apart(names)), strict=True))
    return [
        Row(point, labels[row_id] + (settings and f" ({settings})"))
        for (row_id, settings), point in points.items()
    ]


def compared_settings(record: Record) -> str:
    """Its point in a grid, if every point has a row of its own. The floor trains at none."""
    return settings_label(record) if record.validation_only and not record.is_floor else ""


def _told_apart(entries: Sequence[tuple[str, list[str]]]) -> list[tuple[str, str]]:
    """From (name, traits): each name, and the traits that set it apart from any namesake."""
    namesakes = Counter(name for name, _ in entries)
    shared = Counter((name, trait) for name, traits in entries for trait in set(traits))
    labels = []
    for name, traits in entries:
        apart = ", ".join(trait for trait in traits if shared[name, trait] < namesakes[name])
        labels.append((name, apart and f" [{apart}]"))
    return labels


def _traits(info: PluginInfo) -> list[str]:
    parameters = [f"{name}={spell(value)}" for name, value in info.parameters.items()]
    return [info.name, *parameters, *filter(None, [info.weights])]


def _title(record: Record) -> tuple[str, list[str]]:
    backbone = f" with {record.backbone.label}" if record.backbone else ""
    task = replace(record.task, parameters=record.task.parameters | record.candidates)
    plugins = filter(None, [task, record.dataset, record.test_on, record.backbone])
    traits = [trait for info in plugins for trait in _traits(info)]
    traits += [f"data {record.data.fingerprint[:8]}", *outside_code(record)]
    if record.timed:
        traits += [record.environment.hardware, record.environment.device]
    purpose = ", validation only" if record.validation_only else ""
    return f"{record.task.label} on {dataset_label(record)}{backbone}{purpose}", traits


def _estimate(rows: Sequence[Row]) -> None:
    """Fill in the estimates of every table's rows, from one frame."""
    values: dict[tuple[int, str, str], dict[int, float]] = defaultdict(dict)
    for index, row in enumerate(rows):
        for record in row.done:
            for score in record.outcome.scores:
                if math.isfinite(score.value):
                    values[index, score.metric, score.sequence][record.seed] = score.value
    tidy = [(cell, value) for cell, seeds in enumerate(values.values()) for value in seeds.values()]
    frame = pd.DataFrame(tidy, columns=["cell", "value"], dtype=float)
    summary = frame.groupby("cell")["value"].agg(["mean", "std", "count"])
    widths = half_width(summary["std"], summary["count"]).tolist()
    for key, mean, width in zip(values, summary["mean"].tolist(), widths, strict=True):
        rows[key[0]].estimates[key[1:]] = Estimate(mean, width, values[key])


def _sort_rows(table: Table) -> None:
    headline = table.headline

    def order(row: Row) -> tuple[bool, float, str]:
        estimate = row.get(headline)
        merit = direction(headline) * estimate.mean if estimate else -math.inf
        return row.newest.is_floor, -merit, row.label

    table.rows.sort(key=order)
