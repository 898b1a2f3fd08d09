"""Chooses what to draw for a table: score against cost, noise curves and learning curves."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from evbench.report import charts
from evbench.report.charts import Axis, Chart, Dot, Line
from evbench.report.costs import Costs, pareto_front
from evbench.report.protocol import hardware
from evbench.report.sheets import heading
from evbench.report.tables import Row, Table

_COLOURS, _DASHES = 8, 3
_MOST_POINTS = 100

Styles = Mapping[Row, str]
Curves = Mapping[Row, Sequence[tuple[float, float]]]


def drawn_rows(table: Table) -> list[Row]:
    """The top rows, as many as can be told apart in one chart."""
    return table.contenders[: _COLOURS * _DASHES]


def row_styles(table: Table, labels: Collection[str]) -> dict[Row, str]:
    """CSS classes. While there are enough colours, each of a report's labels keeps its own."""
    rows = drawn_rows(table)
    order = sorted(labels if len(labels) <= _COLOURS else [row.label for row in rows])
    slots = {row: order.index(row.label) for row in rows}
    styles = {row: f"c{slot % _COLOURS} d{slot // _COLOURS}" for row, slot in slots.items()}
    return styles | ({table.floor: "floor"} if table.floor else {})


def table_charts(table: Table, costs: Sequence[Costs], styles: Styles) -> list[Chart]:
    return [
        *(_pareto_chart(table, cost, styles) for cost in costs if len(cost.latencies) > 1),
        *_level_charts(table, styles),
        *_learning_charts(table, styles),
    ]


def _pareto_chart(table: Table, costs: Costs, styles: Styles) -> Chart:
    front = pareto_front(table, costs.latencies)
    rows = [row for row in costs.latencies if row in styles or row in front]
    times = {row: math.log10(costs.latencies[row]) for row in rows}
    x = charts.log_axis("encoding time (ms, log scale)", list(times.values()))
    ranges = {row: table.interval(row) for row in rows}
    y = charts.value_axis(heading(table.headline), [end for r in ranges.values() for end in r])
    dots = {
        row: Dot(
            row.label,
            styles.get(row, "front"),
            x(times[row]),
            y(table.score(row)),
            y(ranges[row][0]),
            y(ranges[row][1]),
            filled=row in front,
        )
        for row in rows
    }
    steps: list[tuple[float, float]] = []
    for dot in (dots[row] for row in front):
        steps += [(dot.x, steps[-1][1]), (dot.x, dot.y)] if steps else [(dot.x, dot.y)]
    return Chart(
        f"{table.headline.name} against encoding time",
        x,
        y,
        f"Filled dots form the Pareto front. Timed on {hardware(costs.timed)}.",
        [Line("Pareto front", "front", [*steps, (charts.RIGHT, steps[-1][1])])],
        list(dots.values()),
        charts.place_labels(list(dots.values())),
    )


def _level_charts(table: Table, styles: Styles) -> Iterator[Chart]:
    """One panel for each kind of level, all on one scale."""
    panels = {}
    for kind, levels in table.series(table.headline).items():
        curves = {
            row: [
                (step, estimate.mean)
                for step, sequence in enumerate(levels.values())
                if (estimate := row.get(table.headline, sequence))
            ]
            for row in styles
        }
        if kind and any(curves.values()):
            panels[kind] = charts.step_axis(f"{kind} level", list(levels)), curves
    values = [y for _, curves in panels.values() for curve in curves.values() for _, y in curve]
    for kind, (x, curves) in panels.items():
        y = charts.value_axis(heading(table.headline), values)
        yield Chart(f"{table.headline.name} under {kind}", x, y, lines=_lines(curves, x, y, styles))


def _learning_charts(table: Table, styles: Styles) -> Iterator[Chart]:
    validated = f"val_{table.headline.name.removeprefix('val_')}"
    for key, title in ((validated, "Validation while training"), ("loss", "Training loss")):
        curves = {row: _mean_curve(row, key) for row in drawn_rows(table)}
        if points := [point for curve in curves.values() for point in curve]:
            epochs, values = zip(*points, strict=True)
            x, y = charts.count_axis("epoch", epochs), charts.value_axis(key, values)
            yield Chart(title, x, y, "The mean over seeds.", _lines(curves, x, y, styles))


def _mean_curve(row: Row, key: str) -> list[tuple[float, float]]:
    by_epoch: dict[float, list[float]] = defaultdict(list)
    for record in row.done:
        for index, entry in enumerate(record.outcome.curve, 1):
            if key in entry and math.isfinite(entry[key]):
                by_epoch[entry.get("epoch", index)].append(entry[key])
    # Thinned from the end, so that the last epoch always shows.
    epochs = sorted(by_epoch)[:: -1 - len(by_epoch) // _MOST_POINTS][::-1]
    return [(epoch, sum(by_epoch[epoch]) / len(by_epoch[epoch])) for epoch in epochs]


def _lines(curves: Curves, x: Axis, y: Axis, styles: Styles) -> list[Line]:
    return [
        Line(row.label, styles[row], [(x(across), y(up)) for across, up in curve])
        for row, curve in curves.items()
        if curve
    ]
