"""From records to the tidy results frame."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from evbench.files import DEFAULT_RESULTS
from evbench.runner.record import Record
from evbench.runner.selection import chosen, read_current, settings_label, table_of

COLUMNS = [
    "task",
    "dataset",
    "sequence",
    "representation",
    "backbone",
    "seed",
    "metric",
    "value",
    "unit",
    "better",
    "protocol",
    "settings",
    "split",
    "simulated",
    "subset",
    "weights",
    "hardware",
    "table",
]


def load_results(*folders: str | PathLike[str]) -> pd.DataFrame:
    """One row for each number measured in the folders and those below them."""
    return to_frame(read_current(map(Path, folders or [DEFAULT_RESULTS])))


def dataset_label(record: Record) -> str:
    return record.dataset.label + (f" → {record.test_on.label}" if record.test_on else "")


def to_frame(records: Iterable[Record]) -> pd.DataFrame:
    """The numbers of finished trials. Failed and pending ones have none."""
    records = chosen(records)
    # `voxel` and `voxel:bins=5` are one row, which takes the label it was last asked for by.
    by_age = sorted(records, key=lambda record: record.stamp)
    labels = {record.row_id: record.representation.label for record in by_age}
    rows = []
    for record in records:
        metrics = {metric.name: metric for metric in record.metrics}
        context = (
            record.task.label,
            settings_label(record),
            record.data.split,
            record.data.simulated,
            record.data.subset,
            record.representation.weights or "",
            record.environment.hardware,
            table_of(record),
        )
        for score in record.outcome.scores:
            metric = metrics.get(score.metric) or metrics[score.metric.removeprefix("val_")]
            rows.append(
                (
                    record.task.name,
                    dataset_label(record),
                    score.sequence,
                    labels[record.row_id],
                    record.backbone.label if record.backbone else "",
                    record.seed,
                    score.metric,
                    score.value,
                    metric.unit,
                    metric.better,
                    *context,
                )
            )
    return pd.DataFrame(rows, columns=COLUMNS)
