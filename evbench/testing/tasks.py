"""What every task must do. Each runs for one epoch on toy data."""

import tempfile
from pathlib import Path

from evbench import spec
from evbench.contracts.task import OVERALL, Outcome, PretrainingTask, Task, Trial
from evbench.data import DataSource
from evbench.runner.experiment import Experiment
from evbench.runner.plan import plan
from evbench.runner.store import Store
from evbench.runner.trial import execute
from evbench.testing.checks import Check, SkipError, expect, travelled
from evbench.testing.toys import ToyBackbone, ToyDataset, ToyRepresentation


def _outcomes(task: Task, validation_only: bool = False) -> list[Outcome]:
    """Of the floor, if there is one, and of a representation."""
    if unknown := task.needs - ToyDataset.provides:
        raise SkipError(f"the toy data has no {' or '.join(sorted(unknown))} targets")
    brief = spec.single(Task, task, epochs=1).plugin
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(brief, PretrainingTask):
            return [_pretrained(brief, Path(folder))]
        experiment = Experiment(
            tasks=[brief],
            datasets=[ToyDataset()],
            representations=[ToyRepresentation()],
            backbones=[ToyBackbone()],
            validation_only=validation_only,
        )
        store = Store(Path(folder))
        store.create()
        records = [execute(job, store) for job in plan([experiment], "cpu")]
    for record in records:
        expect(record.status == "done", f"{record.representation.label}: {record.error}")
    return [record.outcome for record in records]


def _pretrained(task: PretrainingTask, folder: Path) -> Outcome:
    data = DataSource(ToyDataset()).divide(validation_only=True).open()
    weights = folder / "toy.safetensors"
    outcome = task.pretrain(Trial(data, 0, "cpu", folder), weights, "evbench plugin check")
    expect(weights.is_file(), "pretrain wrote no weights")
    return outcome


def declares_its_metrics(task: Task) -> None:
    expect(task.metrics, "it has no metrics")
    expect(len({m.name for m in task.metrics}) == len(task.metrics), "two metrics have one name")


def scores_its_headline_metric(task: Task) -> None:
    headline, tested = task.metrics[0].name, DataSource(ToyDataset()).divide().sizes["test"]
    for outcome in _outcomes(task):
        scored = [(score.metric, score.sequence) for score in outcome.scores]
        expect(len(set(scored)) == len(scored), "it gave one score twice")
        overall = {(headline, OVERALL), (f"val_{headline}", OVERALL)}
        expect(overall & set(scored), f"it gave no overall {headline}")
        for name, values in outcome.per_sample.items():
            expect(len(values) == tested, f"{name} has {len(values)} values for {tested} samples")


def is_deterministic_for_a_seed(task: Task) -> None:
    if task.timed:
        raise SkipError("timings vary")
    first, second = ([o.scores for o in _outcomes(each)] for each in (task, travelled(task)))
    expect(first == second, "one seed gave two results")


def runs_without_the_test_split(task: Task) -> None:
    scored = all(outcome.scores for outcome in _outcomes(task, validation_only=True))
    expect(scored, "it gave no score under --validation-only; measure `data.held_out`")


CHECKS: list[Check] = [
    declares_its_metrics,
    scores_its_headline_metric,
    is_deterministic_for_a_seed,
    runs_without_the_test_split,
]
