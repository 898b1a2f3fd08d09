"""What a suite says about its records: the published figures, and how a run departs from it."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from evbench import spec
from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset
from evbench.contracts.identity import storable
from evbench.contracts.plugin import Plugin
from evbench.contracts.representation import Representation
from evbench.contracts.task import Task
from evbench.runner.experiment import Experiment
from evbench.runner.record import Published, Record, SuiteInfo
from evbench.runner.suite_file import Suite
from evbench.runner.suite_specs import differences, parts

_MOST_NAMES = 6


class Notes:
    """Compares an experiment as it runs with the one that the suite asks for.

    Each has one task and one dataset. Nothing is worked out until a record needs it.
    """

    def __init__(self, suite: Suite, asked: Experiment, actual: Experiment) -> None:
        self._suite, self._asked, self._actual = suite, asked, actual
        self._by_protocol: dict[str, SuiteInfo] = {}

    def __call__(self, record: Record) -> SuiteInfo:
        if record.protocol_id not in self._by_protocol:
            suite = self._suite
            self._by_protocol[record.protocol_id] = SuiteInfo(
                suite.name, suite.title, list(self._departures()), list(self._figures(record))
            )
        return self._by_protocol[record.protocol_id]

    def _departures(self) -> Iterator[str]:
        authority = "the paper's suite" if self._suite.published else "the suite"
        for subject, asked, actual in self._comparisons():
            if sorted(asked) != sorted(actual):
                yield f"{subject} {_few(actual)}, where {authority} has {_few(asked)}"
        if self._actual.validation_only and not self._asked.validation_only:
            yield "scored on validation data only"

    def _comparisons(self) -> Iterator[tuple[str, list[str], list[str]]]:
        asked, actual = self._asked, self._actual
        yield from _compared(Task, asked.tasks[0], actual.tasks[0])
        yield from _compared(Dataset, asked.datasets[0], actual.datasets[0])
        if asked.test_on and actual.test_on:
            yield from _compared(Dataset, asked.test_on, actual.test_on)
        elif actual.test_on:
            yield "tested on", ["its own test split"], [_name(Dataset, actual.test_on)]
        task = spec.expand(Task, actual.tasks[0])[0].plugin
        yield (
            "representations",
            *_labels(Representation, asked.representations, actual.representations),
        )
        if task.uses_backbone:
            yield "backbone", *_labels(Backbone, asked.backbones, actual.backbones)
        if task.seeded:
            yield "seeds", _runs(asked.seeds), _runs(actual.seeds)

    def _figures(self, record: Record) -> Iterator[Published]:
        asked, actual = self._asked, self._actual
        # Another task or test set measures something else, even if its metric has the same name.
        other_test_set = actual.test_on and (
            not asked.test_on or any(_compared(Dataset, asked.test_on, actual.test_on))
        )
        if record.task.name != _name(Task, asked.tasks[0]) or other_test_set:
            return
        metrics = {metric.name for metric in record.metrics}
        measured = _choices(Representation, actual.representations)
        for table in self._suite.published:
            columns = [
                (index, column)
                for index, column in enumerate(table.columns)
                if column.metric in metrics and _is_on(record, column.dataset)
            ]
            for row in table.rows if columns else []:
                beside = _counterparts(row.representation, measured) or [None]
                for index, column in columns:
                    value = float(f"{row.values[index] * column.scale:.12g}")
                    for label in beside if math.isfinite(value) else []:
                        yield Published(
                            table.source, row.method, column.metric, value, column.sequence, label
                        )


def _name(kind: type[Plugin], given: str | Plugin) -> str:
    return spec.expand(kind, given)[0].name


def _compared(
    kind: type[Plugin], asked: str | Plugin, actual: str | Plugin
) -> Iterator[tuple[str, list[str], list[str]]]:
    if asked == actual:
        return
    if parts(kind, asked)[0] != parts(kind, actual)[0]:
        yield kind.kind, [_name(kind, asked)], [_name(kind, actual)]
        return
    for key, (before, after) in sorted(differences(kind, asked, actual).items()):
        if key != "root":
            yield key, [before], [after]


def _choices(kind: type[Plugin], specs: Sequence[str | Plugin]) -> list[spec.Choice[Plugin]]:
    return [choice for given in specs for choice in spec.expand(kind, given)]


def _labels(
    kind: type[Plugin], asked: Sequence[str | Plugin], actual: Sequence[str | Plugin]
) -> tuple[list[str], list[str]]:
    """The labels on both sides, where one plugin has one label however it was spelt."""
    if asked == actual:
        return [], []
    ours, theirs = (
        {(c.name, repr(c.plugin.parameters())): c.label for c in _choices(kind, specs)}
        for specs in (asked, actual)
    )
    return list(ours.values()), [ours.get(key, label) for key, label in theirs.items()]


def _runs(seeds: Sequence[int]) -> list[str]:
    ordered = sorted(set(seeds)) or [0]
    if len(ordered) > 2 and ordered[-1] - ordered[0] + 1 == len(ordered):
        return [f"{ordered[0]} to {ordered[-1]}"]
    return list(map(str, ordered))


def _few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _is_on(record: Record, dataset: str) -> bool:
    """Whether the record is of this dataset, with the parameters that the spec gives."""
    choice, own = spec.single(Dataset, dataset), record.dataset
    given = {key: value for key, value in choice.given.items() if not isinstance(value, Path)}
    return own.name == choice.name and all(
        own.parameters.get(key) == storable(value) for key, value in given.items()
    )


def _counterparts(
    published: str | None, measured: Sequence[spec.Choice[Plugin]]
) -> list[str | None]:
    """The labels of the measured rows that are this representation, with whichever weights."""
    name = published and Path(spec.parse(published)[0]).name
    namesakes = [choice for choice in measured if choice.name == name]
    if not (published and namesakes):
        return []
    wanted = _without_files(spec.single(Representation, published).plugin)
    return list(dict.fromkeys(c.label for c in namesakes if _without_files(c.plugin) == wanted))


def _without_files(plugin: Plugin) -> dict[str, Any]:
    return {k: None if isinstance(v, Path) else v for k, v in plugin.parameters().items()}
