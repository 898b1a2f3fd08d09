"""Runs one trial and stores its record, whether it succeeds or fails."""

import logging
import math
import re
import time
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

import msgspec

from evbench.contracts.task import Outcome, Splits, Trial
from evbench.errors import Error, UsageError
from evbench.loading import explain
from evbench.pictures import channel_picture
from evbench.runner import environment
from evbench.runner.frame import dataset_label
from evbench.runner.plan import Job
from evbench.runner.record import GALLERY, Record
from evbench.runner.selection import settings_label
from evbench.runner.store import Store, is_full_disk
from evbench.runner.trained import TrainedBefore

Progress = Callable[[int, int], None]

log = logging.getLogger(__name__)


def execute(
    job: Job, store: Store, progress: Progress = lambda done, total: None, wait: bool = True
) -> Record:
    """Run the trial unless another process has. See `Store.claim` for one that is still at work."""
    with store.claim(job.record, wait):
        return store.reuse(job.record) or store.save(_attempt(job, store, progress))


def failed(record: Record, error: BaseException) -> Record:
    message = str(error) if isinstance(error, Error) else explain(error)
    # Records get shared, so frames name their file and folder without the rest of the path.
    frames = "".join(traceback.format_exception(error))
    frames = re.sub(r'File "[^"]*[/\\]([^"/\\]+[/\\][^"/\\]+)"', r'File "\1"', frames)
    return replace(record, status="failed", error=message, traceback=frames)


def title(record: Record) -> str:
    """One line that tells a trial from the others."""
    backbone = record.backbone.label if record.backbone else ""
    words = [record.task.name, dataset_label(record), record.representation.label, backbone]
    return " · ".join(filter(None, [*words, settings_label(record), f"seed {record.seed}"]))


def _attempt(job: Job, store: Store, progress: Progress) -> Record:
    began, record = time.perf_counter(), job.record
    try:
        device = environment.resolve_device(job.device)
        data = job.division.open()
        before = TrainedBefore(job, data, device, store)
        workspace = store.workspace(record)
        trial = Trial(data, record.seed, device, workspace, progress, before.weights())
        outcome = _storable(_measure(job, trial))
        before.offer()
        record = replace(
            record,
            status="done",
            outcome=outcome,
            data=replace(record.data, left_out=left_out(record.data.left_out, data)),
            environment=environment.describe(device),
        )
    except (Exception, SystemExit) as error:
        if is_full_disk(error):
            raise
        log.debug("%s failed", title(record), exc_info=True)
        record = failed(record, error)
    return replace(record, seconds=round(time.perf_counter() - began, 3))


def _measure(job: Job, trial: Trial) -> Outcome:
    if job.representation is None:
        return job.task.floor(trial)
    outcome = job.task.run(trial, job.representation, job.backbone)
    if not job.illustrated:
        return replace(outcome, pictures={})
    image = job.representation(trial.data.held_out[0].events)
    picture = channel_picture(image, job.representation.output_channels)
    return replace(outcome, pictures={**outcome.pictures, GALLERY: picture})


def _storable(outcome: Outcome) -> Outcome:
    """The outcome as it will read back, so that a task cannot store a damaged record."""
    for score in outcome.scores:
        if not math.isfinite(score.value):
            raise UsageError(f"the task gave {score.metric} = {score.value}")
    # Right and wrong answers take half the disk and a quarter of the memory as whole numbers.
    per_sample = {
        name: [int(v) if v in (0, 1) and v is not None else v for v in values]
        for name, values in outcome.per_sample.items()
    }
    outcome = replace(outcome, per_sample=per_sample)
    content = msgspec.json.encode(outcome, enc_hook=lambda value: value.tolist())
    return msgspec.json.decode(content, type=Outcome)


def left_out(by_listing: Mapping[str, int], data: Splits) -> dict[str, int]:
    """All that listing, decoding and cutting left out, by reason."""
    counts = Counter(by_listing)
    for side in (data.train, data.validation, data.test):
        counts.update(side.left_out)
    return dict(+counts)
