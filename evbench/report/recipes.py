"""One ranking of all that `--validation-only` tried on the same data, whatever its table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from evbench.contracts.task import OVERALL
from evbench.files import digest
from evbench.report.sheets import Cell, Column, Sheet, heading, places, score_cell, text_column
from evbench.report.tables import Row, Table, direction


def searches(tables: Sequence[Table]) -> Iterator[list[Table]]:
    """Groups of two or more tables that score one task on the same validation samples."""
    groups: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        record, metric = table.newest, table.headline
        if record.validation_only and table.contenders and metric.name.startswith("val_"):
            # The fingerprint is taken before a share is held out, so it cannot tell two shares.
            held_out = min(each.data.sizes.get("validation", 0) for each in table.records)
            # An overall score may be a mean over sequences, such as levels of noise.
            scoring = metric, table.series(metric)
            key = digest(record.task.name, scoring, record.data.fingerprint, held_out)
            groups[key].append(table)
    return (group for group in groups.values() if len(group) > 1)


def _distinct(tables: Sequence[Table]) -> list[tuple[Table, Row]]:
    """A point that lies in several grids counts once, from the row with the most seeds."""
    copies: dict[str, list[tuple[Table, Row]]] = defaultdict(list)
    for table in tables:
        for row in table.contenders:
            plugins = row.newest.task, row.newest.backbone, row.newest.representation
            copies[digest([info and info.identity for info in plugins])].append((table, row))
    return [max(own, key=lambda recipe: len(recipe[1].done)) for own in copies.values()]


def recipe_sheet(tables: Sequence[Table]) -> Sheet:
    """Every row that has a score, best first."""
    metric = tables[0].headline
    sign = direction(metric)
    recipes = sorted(_distinct(tables), key=lambda recipe: -sign * recipe[0].score(recipe[1]))
    estimates = [row.estimates[metric.name, OVERALL] for _, row in recipes]
    podium = places([estimate.mean for estimate in estimates], sign)
    columns = [
        Column("#", [Cell(str(line), line) for line in range(1, len(recipes) + 1)]),
        Column(heading(metric), list(map(score_cell, estimates, podium)), better=metric.better),
        Column("seeds", [Cell(str(len(e.by_seed)), len(e.by_seed)) for e in estimates]),
        text_column("representation", [row.label for _, row in recipes]),
        text_column("task", [table.newest.task.label + table.distinction for table, _ in recipes]),
    ]
    backbones = [info.label if (info := table.newest.backbone) else "" for table, _ in recipes]
    if any(backbones):
        columns.append(text_column("backbone", backbones))
    return Sheet("", columns)
