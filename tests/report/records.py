"""Builds records for the tests of reports."""

from dataclasses import replace

import msgspec

from evbench.contracts.task import Metric, Outcome, Score
from evbench.runner.record import DataInfo, Environment, PluginInfo, Record
from evbench.runner.store import Store

ACCURACY = Metric("accuracy", "", "higher")
AEE = Metric("aee", "px", "lower")
LATENCY = Metric("latency_ms", "ms", "lower")
DATA = DataInfo("official", "f00d", {"train": 900, "validation": 100, "test": 200})
MACHINE = Environment("Test CPU", "cpu", 1, {"evbench": "0.1.0"})


def plugin(name):
    return PluginInfo(name, name) if isinstance(name, str) else name


def record(name, value=None, seed=0, *, metric=ACCURACY, dataset="shapes", outcome=None, **fields):
    """A trial that scored `value`, or failed if there is none. `outcome` adds to its Outcome."""
    outcome = dict(outcome or {})
    headline = [] if value is None else [Score(metric.name, float(value))]
    scores = headline + outcome.pop("scores", [])
    defaults = {
        "status": "done" if scores else "failed",
        "task": plugin("classification"),
        "backbone": plugin("eff"),
        "data": DATA,
        "metrics": [metric],
        "environment": MACHINE,
        "stamp": "2026-01-01T00:00:00",
    }
    return Record(
        representation=plugin(name),
        dataset=plugin(dataset),
        seed=seed,
        outcome=Outcome(scores=scores, **outcome),
        **defaults | fields,
    )


def rows(values, **fields):
    """Records from {representation: its score for each seed}."""
    return [
        record(name, value, seed, **fields)
        for name, scores in values.items()
        for seed, value in enumerate(scores)
    ]


def timed(name, latency, **fields):
    timings = {"latency_ms": [latency * factor for factor in (0.96, 0.98, 1, 1.02, 1.04)]}
    defaults = {"task": plugin("throughput"), "backbone": None, "timed": True}
    return record(name, latency, metric=LATENCY, outcome={"timings": timings}, **defaults | fields)


def newer(entry):
    return replace(entry, stamp="2026-02-02T00:00:00")


def save(records, folder):
    """Write a results folder, without the store's wait for the disk."""
    store = Store(folder)
    (folder / "trials").mkdir(parents=True, exist_ok=True)
    for entry in records:
        store.path(entry).write_bytes(msgspec.json.encode(entry))
    return folder
