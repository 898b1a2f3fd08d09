"""Which records stand, which share a table, and which point of a grid is shown."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from evbench import registry
from evbench.contracts.parameters import spell
from evbench.contracts.task import OVERALL
from evbench.files import digest
from evbench.runner.record import PluginInfo, Record
from evbench.runner.store import read_records

log = logging.getLogger(__name__)


def read_current(folders: Iterable[Path]) -> list[Record]:
    """The records that stand in the folders. The log names the rows that have others."""
    records = read_records(folders)
    standing = current(records)
    codes = {record.row_id: record.code_id for record in standing}
    if older := [r for r in records if r.status == "done" and r.code_id != codes[r.row_id]]:
        log.warning(
            "not shown, as their code or library versions are not their row's latest: %s",
            ", ".join(
                f"{count} of {label}'s trials"
                for label, count in Counter(r.representation.label for r in older).items()
            ),
        )
    return standing


def shared_plugins(record: Record) -> list[tuple[str, PluginInfo]]:
    """The plugins that every row of a table has, with their kinds."""
    infos = record.task, record.dataset, record.test_on, record.backbone
    kinds = "task", "dataset", "dataset", "backbone"
    return [(kind, info) for kind, info in zip(kinds, infos, strict=True) if info]


def outside_code(record: Record) -> list[str]:
    """The code of shared plugins that are not evbench's own. An edit makes another protocol."""
    return [
        f"{kind} code {info.code[:8]}"
        for kind, info in shared_plugins(record)
        if not registry.installed().is_built_in(kind, info.name)
    ]


def table_of(record: Record) -> str:
    """Equal for records that share a table."""
    code = outside_code(record)
    return digest(record.table_id, code) if code else record.table_id


def current(records: Iterable[Record]) -> list[Record]:
    """The records that stand: one for each trial, and in each row only those of its newest code."""
    ordered = sorted(records, key=lambda record: record.stamp)
    newest = {record.row_id: record for record in ordered}
    trials: dict[str, Record] = {}
    for record in ordered:
        if record.code_id == newest[record.row_id].code_id:
            earlier = trials.get(record.trial_id)
            if not (earlier and earlier.status == "done" and record.status != "done"):
                trials[record.trial_id] = record
    return list(trials.values())


def chosen(records: Iterable[Record]) -> list[Record]:
    """Of each row's grid of training parameters, keep the point that validates best.

    Under `--validation-only` every point stays, since comparing them is the purpose.
    """
    rows: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        rows[record.row_id]["" if record.validation_only else settings_label(record)].append(record)
    return [
        record
        for points in rows.values()
        for record in max((points[label] for label in sorted(points)), key=_merit)
    ]


def _merit(point: Sequence[Record]) -> tuple[int, float]:
    """Points with more finished seeds rank first, so that one lucky survivor cannot win."""
    headline = point[0].metrics[0]
    values = [
        score.value
        for record in point
        for score in record.outcome.scores
        if score.metric == f"val_{headline.name}" and score.sequence == OVERALL
    ]
    sign = 1 if headline.better == "higher" else -1
    return len(values), sign * fmean(values or [0])


def settings_label(record: Record) -> str:
    return ":".join(f"{name}={spell(value)}" for name, value in record.settings.items())
