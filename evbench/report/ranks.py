"""Mean ranks across datasets. Scores from different tables are never averaged, only their ranks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from evbench.files import digest
from evbench.report.sheets import Cell, Column, Sheet, places, text_column
from evbench.report.tables import Table, direction
from evbench.runner.frame import dataset_label


def comparable_groups(tables: Sequence[Table]) -> Iterator[list[Table]]:
    """Tables of one task, backbone and machine, each on a different dataset."""
    groups: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        record = table.newest
        if len(table.contenders) > 1 and not record.validation_only:
            backbone = record.backbone and record.backbone.identity
            machine = record.timed and (record.environment.hardware, record.environment.device)
            groups[digest(record.task.name, table.headline.name, backbone, machine)].append(table)
    for group in groups.values():
        # A dataset that ran under several task settings must not count more than once.
        by_task: dict[str, list[Table]] = defaultdict(list)
        split = not _distinct_datasets(group)
        for table in group:
            by_task[table.newest.task.label if split else ""].append(table)
        yield from (g for g in by_task.values() if len(g) > 1 and _distinct_datasets(g))


def _distinct_datasets(tables: Sequence[Table]) -> bool:
    return len({dataset_label(table.newest) for table in tables}) == len(tables)


def rank_sheet(tables: Sequence[Table]) -> Sheet | None:
    """Ranks among the representations that have a score in every table, if two or more do."""
    losses = {
        dataset_label(table.newest): {
            row.representation_id: -direction(table.headline) * round(table.score(row), 12)
            for row in table.contenders
        }
        for table in tables
    }
    ranks = pd.DataFrame(losses).dropna().rank()
    if len(ranks) < 2:
        return None
    means = ranks.mean(axis=1).sort_values(kind="stable")
    labels = {row.representation_id: row.label for row in tables[0].contenders}
    marked = zip(means, places(means.tolist(), -1), strict=True)
    columns = [
        text_column("representation", [labels[key] for key in means.index]),
        Column("mean rank", [Cell(f"{m:.2f}", m, place=p) for m, p in marked], better="lower"),
    ]
    for dataset in losses:
        cells = [Cell(f"{rank:g}", rank) for rank in ranks[dataset].loc[means.index]]
        columns.append(Column(dataset, cells))
    return Sheet("", columns)
