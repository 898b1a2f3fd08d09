"""Runs a pretraining task, keeping its checkpoint beside the weights that it will write."""

import logging
import shlex
import shutil
from pathlib import Path

from filelock import FileLock

from evbench import spec
from evbench.contracts.dataset import Dataset
from evbench.contracts.task import Outcome, PretrainingTask, Task, Trial
from evbench.data import DataSource
from evbench.errors import UsageError
from evbench.files import digest
from evbench.runner import environment, machine
from evbench.runner.identity import plugin_info
from evbench.runner.progress import Monitor
from evbench.runner.trial import left_out
from evbench.training.task import WEIGHTS

log = logging.getLogger(__name__)


def pretrain(
    dataset: str, weights: Path, task: str | None, epochs: int | None, seed: int, device: str
) -> Outcome:
    environment.check_device_name(device)
    data = spec.single(Dataset, dataset)
    method = spec.single(Task, task or data.plugin.task, epochs=epochs)
    if not isinstance(method.plugin, PretrainingTask):
        raise UsageError(
            f"{method.name} on {data.name} makes no weights; use a dataset of frames and events"
        )
    method.plugin.check_dataset(data.plugin, data.name)
    method.plugin.check_output(weights)
    device = environment.resolve_device(device)
    division = DataSource(data.plugin).divide(
        validation_share=method.plugin.validation_share(), validation_only=True
    )
    words = ["-d", data.label, "-t", method.label, "--seed", str(seed), "-o", weights.name]
    key = digest(division.fingerprint, plugin_info(method), seed)
    workspace = weights.with_name(f"{weights.name}.{key}.work")
    workspace.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace / "lock"), machine.shared(), Monitor() as monitor:
        with monitor.bar(f"decoding {data.label}") as progress:
            splits = division.open(progress)
        log.info("%d training and %d validation samples", len(splits.train), len(splits.validation))
        for reason, count in left_out(division.left_out, splits).items():
            log.info("left out, %s: %d", reason, count)
        with monitor.bar(method.label) as progress:
            trial = Trial(splits, seed, device, workspace, progress, trained=workspace / WEIGHTS)
            outcome = method.plugin.pretrain(
                trial, weights, f"evbench pretrain {shlex.join(words)}"
            )
    shutil.rmtree(workspace, ignore_errors=True)
    return outcome
