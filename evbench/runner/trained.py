"""Finds weights that need no training: a trial's own, or those of one with other test data."""

from pathlib import Path

from evbench.contracts.task import Splits
from evbench.files import digest, write_atomically
from evbench.runner import environment
from evbench.runner.plan import Job
from evbench.runner.store import Store
from evbench.training.task import WEIGHTS, TrainingTask


class TrainedBefore:
    """A note, named by all that training depends on, of the workspace that holds its weights."""

    def __init__(self, job: Job, data: Splits, device: str, store: Store) -> None:
        self._own = store.workspace(job.record) / WEIGHTS
        self._scored = self._own.with_name("scored")
        self._note = None
        if _trains_once(job) and len(data.train):
            self._note = store.work / f"{_training_key(job, data, device)}.trained"

    def weights(self) -> Path | None:
        # Interrupted while it scored. Once it has finished, the note says where its weights fit.
        if self._own.exists() and not self._scored.exists():
            return self._own
        if not (self._note and self._note.exists()):
            return None
        path = self._note.with_name(self._note.read_text()) / WEIGHTS
        return path if path.exists() else None

    def offer(self) -> None:
        """Let later trials use this one's weights, if it made any."""
        if self._own.exists():
            if self._note:
                write_atomically(self._note, self._own.parent.name.encode())
            self._scored.touch()


def _trains_once(job: Job) -> bool:
    """A task with a loop of its own may train several networks, or on other data."""
    kind = type(job.task)
    return (
        job.representation is not None
        and issubclass(kind, TrainingTask)
        and (kind.run, kind.train) == (TrainingTask.run, TrainingTask.train)
    )


def _training_key(job: Job, data: Splits, device: str) -> str:
    import torch  # noqa: F401 (the environment counts its threads only once it is loaded)

    record, first = job.record, data.train[0].events
    plugins = (record.task, record.dataset, record.representation, record.backbone)
    return digest(
        [info and (info.identity, info.code) for info in plugins],
        record.seed,
        job.division.training_fingerprint,
        # Where files state no size, test samples can enlarge the sensor.
        (first.width, first.height),
        environment.describe(device),
    )
