"""`evbench status`."""

from pathlib import Path
from typing import Annotated

import typer

from evbench.console import stderr, stdout
from evbench.errors import DataError
from evbench.files import DEFAULT_RESULTS

_LISTED = 20


def status(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="The results folder.")
    ] = DEFAULT_RESULTS,
    everything: Annotated[bool, typer.Option("--all", help="List every trial.")] = False,
) -> None:
    """Show which trials are done, running, queued, missing and failed."""
    from evbench.runner.status import STATES, survey
    from evbench.runner.trial import title

    if not (standings := survey(folder)):
        raise DataError(f"{folder}: no trials here; `evbench run` makes some")
    groups = {state: [s for s in standings if s.state == state] for state in STATES}
    for state in STATES if everything else STATES[1:]:
        listed = groups[state] if everything else groups[state][:_LISTED]
        for standing in listed:
            detail = " ".join(standing.detail.split())
            line = ": ".join(filter(None, [title(standing.record), detail]))
            stdout.print(f"{state:8} {line}", soft_wrap=True)
        if more := len(groups[state]) - len(listed):
            stdout.print(f"{state:8} and {more:,} more, which --all lists")
    counts = ", ".join(f"{len(group):,} {state}" for state, group in groups.items())
    stdout.print(counts, soft_wrap=True)
    if groups["missing"] or groups["failed"]:
        stderr.print("The same `evbench run` command finishes what is missing or failed.")
    if groups["failed"]:
        raise typer.Exit(1)
