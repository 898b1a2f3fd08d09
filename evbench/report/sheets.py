"""Lays a table's numbers out as grids of cells, which every format then writes in its own way."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rich.cells import cell_len

from evbench.contracts.task import OVERALL, Metric
from evbench.report.protocol import suites
from evbench.report.tables import Estimate, Row, Table, direction
from evbench.report.text import number, plain
from evbench.report.verdict import Verdict
from evbench.runner.record import Published

NOTHING = "–"
GUTTER = "  "
Figures = dict[tuple[str, str], dict[Row, list[Published]]]


class Cell(NamedTuple):
    text: str
    value: float | None = None
    """What it sorts by."""
    spread: str = ""
    place: int = 0
    """1 for the best mean of its column and 2 for the next."""
    tag: str = ""
    """A standing, for formats that colour it."""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    numeric: bool = True
    better: str = ""

    @property
    def title(self) -> str:
        return self.heading + {"higher": " ↑", "lower": " ↓", "": ""}[self.better]

    @cached_property
    def spread_width(self) -> int:
        return max((len(f" ± {cell.spread}") for cell in self.cells if cell.spread), default=0)

    @cached_property
    def width(self) -> int:
        """In terminal cells."""
        widest = max(cell_len(plain(cell.text)) for cell in self.cells)
        return max(cell_len(plain(self.title)), widest + self.spread_width)


@dataclass(frozen=True)
class Sheet:
    caption: str
    columns: list[Column]
    """The first holds the rows' names."""
    has_floor: bool = False
    """Whether the last row is the floor."""
    folded: bool = False
    """Whether the page hides it until asked: it is drawn as curves, or not of the headline."""

    @property
    def lines(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def blocks(self, width: int | None) -> list[list[Column]]:
        """The columns in runs that fit `width` characters where they can, each led by the names."""
        if not width:
            return [self.columns]
        names, *others = self.columns
        blocks = [[names]]
        for column in others:
            needed = sum(len(GUTTER) + earlier.width for earlier in blocks[-1]) + column.width
            if needed > width and len(blocks[-1]) > 1:
                blocks.append([names])
            blocks[-1].append(column)
        return blocks


def text_column(title: str, texts: Sequence[str]) -> Column:
    return Column(title, [Cell(text) for text in texts], numeric=False)


def table_sheets(table: Table, verdict: Verdict, latencies: Mapping[Row, float]) -> list[Sheet]:
    """The main sheet, one by sequence for each metric that has them, and published methods."""
    beside, apart = _published(table)
    names = text_column("representation", [row.label for row in table.rows])
    columns = [names]
    for metric in table.metrics:
        if metric is table.headline or any(row.get(metric) for row in table.rows):
            columns += _score_columns(table, metric, OVERALL, heading(metric), beside)
    if verdict.standings:
        standings = [verdict.standings.get(row, "") for row in table.rows]
        columns.insert(2, Column("verdict", [Cell(s, tag=s) for s in standings], numeric=False))
    if latencies:
        columns.append(_encoding_column(table, latencies))
    sheets = [Sheet("", columns + _evidence_columns(table, verdict), bool(table.floor))]
    for metric in table.metrics:
        for kind, levels in table.series(metric).items():
            columns = [names]
            for level, sequence in levels.items():
                columns += _score_columns(table, metric, sequence, level, beside)
            caption = f"{heading(metric)} by {f'{kind} level' if kind else 'sequence'}"
            folded = bool(kind) or metric is not table.headline
            sheets.append(Sheet(caption, columns, bool(table.floor), folded))
    return sheets + ([_published_sheet(apart)] if apart else [])


def heading(metric: Metric) -> str:
    """The metric with its unit, unless its name already gives it."""
    named = metric.name.endswith((f"_{metric.unit}", "_per_s")) or metric.unit == metric.name
    return f"{metric.name} ({metric.unit})" if metric.unit and not named else metric.name


def places(means: Sequence[float | None], sign: int) -> list[int]:
    """Mark the best and the second. Equal means share a place, and a lone row has none."""
    merits = [None if mean is None else float(f"{sign * mean:.12g}") for mean in means]
    known = [merit for merit in merits if merit is not None]
    podium = sorted(set(known), reverse=True)[:2] if len(known) > 1 else []
    return [podium.index(merit) + 1 if merit in podium else 0 for merit in merits]


def score_cell(estimate: Estimate, place: int) -> Cell:
    mean, width, _ = estimate
    return Cell(number(mean), mean, "" if math.isnan(width) else number(width, mean), place)


def _score_columns(
    table: Table, metric: Metric, sequence: str, title: str, beside: Figures
) -> list[Column]:
    estimates = [row.get(metric, sequence) for row in table.rows]
    means = [
        estimate.mean if estimate and not row.newest.is_floor else None
        for row, estimate in zip(table.rows, estimates, strict=True)
    ]
    marked = zip(table.rows, estimates, places(means, direction(metric)), strict=True)
    cells = [score_cell(e, place) if e else Cell(_absence(row)) for row, e, place in marked]
    columns = [Column(title, cells, better=metric.better)]
    if figures := beside.get((metric.name, sequence)):
        columns += _published_columns(cells, [figures.get(row, []) for row in table.rows])
    return columns


def _encoding_column(table: Table, latencies: Mapping[Row, float]) -> Column:
    cells = [
        Cell(number(latencies[row]), latencies[row])
        if row in latencies
        else Cell("" if row.newest.is_floor else NOTHING)
        for row in table.rows
    ]
    return Column("encoding (ms)", cells, better="lower")


def _absence(row: Row) -> str:
    if row.done:
        return NOTHING
    return "failed" if any(record.status == "failed" for record in row.records) else "missing"


def _evidence_columns(table: Table, verdict: Verdict) -> list[Column]:
    columns = []
    if verdict.gaps:
        like = table.score(table.contenders[0])
        cells = [
            Cell(" to ".join(number(end, like, "+") for end in gap), sum(gap) / 2)
            if (gap := verdict.gaps.get(row))
            else Cell("")
            for row in table.rows
        ]
        columns.append(Column(f"{table.headline.name} gap", cells))
    tallies = [_tally(row) for row in table.rows]
    counts = {len(row.records) for row in table.contenders}
    if len(counts) > 1 or any(len(row.done) < len(row.records) for row in table.rows):
        columns.append(text_column("trials", tallies))
    return columns


def _tally(row: Row) -> str:
    counts = Counter(record.status for record in row.records)
    words = {"done": counts["done"], "failed": counts["failed"], "missing": counts["pending"]}
    return ", ".join(f"{count} {word}" for word, count in words.items() if count)


def _published(table: Table) -> tuple[Figures, list[Published]]:
    """The figures that stand beside a measured row, by metric and sequence, and the rest."""
    rows = {record.representation.label: row for row in table.rows for record in row.records}
    shown = {metric.name for metric in table.metrics}
    measured = {key for row in table.rows for key in row.estimates if key[0] in shown}
    beside: Figures = defaultdict(lambda: defaultdict(list))
    apart = []
    for figure in dict.fromkeys(figure for suite in suites(table) for figure in suite.published):
        key = figure.metric, figure.sequence
        if figure.representation in rows and key in measured:
            beside[key][rows[figure.representation]].append(figure)
        else:
            apart.append(figure)
    return beside, apart


def _quoted(figures: Sequence[Published]) -> Cell:
    if not figures:
        return Cell("")
    return Cell(" / ".join(number(figure.value) for figure in figures), figures[0].value)


def _published_columns(cells: list[Cell], figures: list[list[Published]]) -> list[Column]:
    differences = []
    for cell, own in zip(cells, figures, strict=True):
        gaps = [] if cell.value is None else [cell.value - figure.value for figure in own]
        text = " / ".join(number(gap, cell.value, "+") for gap in gaps)
        differences.append(Cell(text, gaps[0] if gaps else None))
    return [Column("published", list(map(_quoted, figures))), Column("difference", differences)]


def _published_sheet(figures: Sequence[Published]) -> Sheet:
    methods = list(dict.fromkeys((figure.method, figure.source) for figure in figures))
    grid: dict[str, dict[tuple[str, str], list[Published]]] = defaultdict(lambda: defaultdict(list))
    for figure in figures:
        title = figure.metric + ("" if figure.sequence == OVERALL else f" {figure.sequence}")
        grid[title][figure.method, figure.source].append(figure)
    columns = [text_column("method", [method for method, _ in methods])]
    columns += [Column(name, [_quoted(own[key]) for key in methods]) for name, own in grid.items()]
    if len({source for _, source in methods}) > 1:
        columns.append(text_column("source", [source for _, source in methods]))
    return Sheet("Published only, not measured here", columns)
