"""A job on its way to another process, which must run the code that the trial's key names."""

import io
import os
import pickle
import sys
from collections.abc import Callable
from typing import Any

import cloudpickle

from evbench.contracts.identity import code_digest
from evbench.contracts.plugin import Plugin
from evbench.errors import UsageError
from evbench.runner import environment
from evbench.runner.executors import threads
from evbench.runner.plan import Job
from evbench.runner.record import Record
from evbench.runner.store import Store
from evbench.runner.trial import Progress, execute, failed, title
from evbench.source_digests import source_digest


class Parcel:
    """The job stays packed until it runs, so that a plugin that no longer loads fails its trial."""

    def __init__(self, job: Job, store: Store, threads: int | None) -> None:
        self.record, self.store, self.threads = job.record, store, threads
        self._script = getattr(sys.modules["__main__"], "__file__", None)
        content = io.BytesIO()
        try:
            _Pickler(content).dump(job)
        except (pickle.PicklingError, TypeError) as error:
            raise UsageError(
                f"{title(job.record)}: a plugin cannot be sent to another process ({error}). "
                "Define it in a file, and name it as ./mine.py:Mine"
            ) from error
        self._content = content.getvalue()

    def run(self, progress: Progress = lambda done, total: None, wait: bool = True) -> Record:
        # A class defined in the user's script is known by that script's source, here as there.
        sys.modules["__main__"].__file__ = self._script
        try:
            job: Job = pickle.loads(self._content)
            if environment.describe("cpu").versions != self.record.environment.versions:
                raise _changed("evbench or one of its libraries")
        except Exception as error:
            return self.store.give_up(failed(self.record, error))
        with threads.using(self.threads, job):
            return execute(job, self.store, progress, wait)


def variables(thread_count: int | None) -> dict[str, str]:
    """The environment in which a new process finds this one's modules, and uses so many threads."""
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    return path | (threads.variables(thread_count) if thread_count else {})


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Plugin) and _has_source(type(value)):
            return _rebuild_unchanged, (*value.__reduce__(), _version(value))
        return super().reducer_override(value)


def _has_source(cls: type) -> bool:
    """A class without, from a notebook or a function, travels whole and so cannot change."""
    return "<locals>" not in cls.__qualname__ and bool(source_digest(cls.__module__))


def _version(plugin: Plugin) -> tuple[str, str | None]:
    cls: type = type(plugin)
    return code_digest(cls), plugin.weights_name()


def _rebuild_unchanged(
    rebuild: Callable[..., Plugin], arguments: tuple[Any, ...], version: tuple[str, str | None]
) -> Plugin:
    plugin = rebuild(*arguments)
    if _version(plugin) != version:
        raise _changed(f"the code or the weights of {type(plugin).__name__}")
    return plugin


def _changed(what: str) -> UsageError:
    return UsageError(f"{what} changed after the trial was planned; run the command again")
