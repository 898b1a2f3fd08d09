"""Progress bars and one log line a trial, on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress

from evbench.console import stderr
from evbench.contracts.task import OVERALL
from evbench.runner.record import Record
from evbench.runner.trial import title

log = logging.getLogger(__name__)


class Monitor:
    def __init__(self, trials: int = 0) -> None:
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=stderr,
            transient=True,
            refresh_per_second=2,
            disable=not (stderr.is_terminal or stderr.is_jupyter),
        )
        self._overall = self._bars.add_task("trials", total=trials, visible=trials > 1)
        self._trials, self._finished = trials, 0

    def __enter__(self) -> "Monitor":
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    @contextmanager
    def bar(self, description: str) -> Iterator[Callable[[int, int], None]]:
        task = self._bars.add_task(description, total=None)
        try:
            yield lambda done, total: self._bars.update(task, completed=done, total=total)
        finally:
            self._bars.remove_task(task)

    def finished(self, record: Record) -> None:
        self._finished += 1
        self._bars.advance(self._overall)
        heading = f"[{self._finished}/{self._trials}] {title(record)}"
        if record.status == "failed":
            log.error("%s failed: %s", heading, record.error)
        else:
            overall = [score for score in record.outcome.scores if score.sequence == OVERALL]
            headline = "".join(f"{score.metric} {score.value:.4g} " for score in overall[:1])
            log.info("%s: %s(%.1f s)", heading, headline, record.seconds)
