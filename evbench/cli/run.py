"""`evbench run`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evbench.cli.options import Device, Epochs
from evbench.console import stderr, stdout
from evbench.errors import MissingDataError, UsageError
from evbench.files import DEFAULT_RESULTS, write_atomically
from evbench.seeds import parse_seeds

if TYPE_CHECKING:
    from evbench.runner.executors.slurm import Slurm
    from evbench.runner.experiment import Experiment
    from evbench.runner.plan import Job
    from evbench.runner.store import Store

Specs = list[str] | None


def _slurm(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="For each Slurm job")


def run(
    suite: Annotated[str | None, typer.Argument(help="A built-in suite or a TOML file.")] = None,
    task: Annotated[Specs, typer.Option("-t", "--task", help="Default: the dataset's own.")] = None,
    dataset: Annotated[Specs, typer.Option("-d", "--dataset", help="E.g. nmnist:root=DIR.")] = None,
    representation: Annotated[
        Specs, typer.Option("-r", "--representation", help="E.g. voxel:bins=3,5 or ./mine.py:Mine.")
    ] = None,
    backbone: Annotated[
        Specs, typer.Option("-b", "--backbone", help="E.g. resnet:depth=18.")
    ] = None,
    seeds: Annotated[str, typer.Option(help="E.g. 0,1,2 or 0-4.")] = "",
    epochs: Epochs = None,
    test_on: Annotated[str | None, typer.Option(help="Test on this dataset instead.")] = None,
    validation_only: Annotated[
        bool, typer.Option("--validation-only", help="Never touch the test split.")
    ] = False,
    device: Device = "auto",
    out: Annotated[Path, typer.Option(help="The results folder.")] = DEFAULT_RESULTS,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the trials.")] = False,
    jobs: Annotated[
        int | None, typer.Option("-j", "--jobs", help="Trials at once, each in its own process.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(help="CPU threads a trial. Equal threads give equal scores.")
    ] = None,
    executor: Annotated[str, typer.Option(help="local or slurm.")] = "local",
    partition: Annotated[str | None, _slurm("Default: the cluster's.")] = None,
    gpus: Annotated[str | None, _slurm("0, 1 or TYPE:1. Default: 1 if there are any.")] = None,
    cpus: Annotated[int | None, _slurm("Default: --threads, or else 2.")] = None,
    memory: Annotated[str | None, _slurm("E.g. 16G.")] = None,
    minutes: Annotated[
        int | None, _slurm("Minutes until it is requeued. Default: 240.", "--time")
    ] = None,
    sbatch: Annotated[Specs, _slurm("Another option, e.g. account=lab. Repeats.")] = None,
    no_wait: Annotated[bool, _slurm("Return once the jobs are queued.", "--no-wait")] = False,
) -> None:
    """Run the trials that the results folder lacks, and print the tables. -t -d -r -b repeat."""
    from evbench import report
    from evbench.runner.api import experiments
    from evbench.runner.executors.choice import arrange
    from evbench.runner.experiment import Experiment
    from evbench.runner.store import Store
    from evbench.runner.sweep import sweep

    options = Experiment(
        tasks=task or (),
        datasets=dataset or (),
        representations=representation or (),
        backbones=backbone or (),
        seeds=parse_seeds(seeds),
        epochs=epochs,
        test_on=test_on,
        validation_only=validation_only,
    )
    place = _with_slurm_options(
        executor,
        partition=partition,
        gpus=gpus,
        cpus=cpus,
        memory=memory,
        minutes=minutes,
        sbatch=sbatch and dict(word.lstrip("-").partition("=")[::2] for word in sbatch),
        wait=False if no_wait else None,
    )
    if out.is_file():
        raise UsageError(f"--out {out} is a file, but it names the folder for the results")
    asked = experiments(suite, options)
    if dry_run:
        _refuse_downloads(asked)
    planned, run_them = arrange(asked, device, place, jobs, threads)
    store = Store(out)
    if dry_run:
        _list_trials(planned, store)
        return
    records = sweep(planned, store, run_them)
    if any(record.status == "pending" for record in records):  # left to the cluster
        return
    report.print_tables(records, stdout)
    page = store.folder / "report.html"
    with store.explaining_full_disk():
        write_atomically(page, report.render(records, "html").encode())
    stderr.print(f"Report: {page}")
    if any(record.status == "failed" for record in records):
        raise typer.Exit(1)


def _with_slurm_options(executor: str, **options: Any) -> str | Slurm:
    from evbench.runner.executors.slurm import Slurm

    given = {name: value for name, value in options.items() if value is not None}
    if given and executor == "local":
        raise UsageError("the options for Slurm jobs need --executor slurm")
    return Slurm(**given) if executor == "slurm" else executor


def _refuse_downloads(asked: Sequence[Experiment]) -> None:
    from evbench import spec
    from evbench.contracts.dataset import Dataset
    from evbench.data import RecordedDataset

    for text in (text for each in asked for text in [*each.datasets, each.test_on] if text):
        for choice in spec.expand(Dataset, text):
            dataset = choice.plugin
            downloads = isinstance(dataset, RecordedDataset) and dataset.downloads()
            if downloads and not dataset.parameters()["root"] and not dataset.at_hand():
                raise MissingDataError(
                    f"{choice.name} is not on this machine, and --dry-run downloads nothing. "
                    f"Run `evbench data fetch {choice.name}`, or give root="
                )


def _list_trials(jobs: Sequence[Job], store: Store) -> None:
    from evbench.runner.sweep import check, finished
    from evbench.runner.trial import title

    done = finished(jobs, store)
    check([job for job in jobs if job.record.trial_id not in done])
    for job in jobs:
        state = "done  " if job.record.trial_id in done else "to run"
        stdout.print(f"{state}  {title(job.record)}", soft_wrap=True)
    stderr.print(f"Trials to run: {len(jobs) - len(done)} of {len(jobs)}")
