"""What a Slurm job runs."""

import logging
import os
import signal
from types import FrameType

import submitit

from evbench.runner import machine
from evbench.runner.executors.parcel import Parcel
from evbench.runner.trial import title

log = logging.getLogger(__name__)


class SlurmTrial:
    def checkpoint(self, parcel: Parcel) -> submitit.helpers.DelayedSubmission:
        """What submitit requeues: the same call, since the trial finds its own checkpoint."""
        return submitit.helpers.DelayedSubmission(self, parcel)

    def __call__(self, parcel: Parcel) -> None:
        _leave_at_once_when_requeued()
        logging.getLogger("evbench").addHandler(logging.StreamHandler())
        logging.getLogger("evbench").setLevel(logging.INFO)
        log.info("%s", title(parcel.record))
        with machine.shared():
            record = parcel.run()
        if record.status == "failed":
            raise SystemExit(record.traceback or record.error)


def _leave_at_once_when_requeued() -> None:
    """Submitit leaves by SystemExit, which the trial would catch and store as its failure."""
    warning = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
    requeue = signal.getsignal(warning)

    def leave(number: int, frame: FrameType | None) -> None:
        assert callable(requeue)
        try:
            requeue(number, frame)
        except SystemExit:
            os._exit(1)

    signal.signal(warning, leave)
