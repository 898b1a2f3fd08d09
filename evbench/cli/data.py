"""`evbench data`: fetch a dataset, check it, or export its split."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evbench.console import stderr, stdout

if TYPE_CHECKING:
    from evbench.contracts.dataset import Dataset
    from evbench.data.checking import Findings

_MOST_LINES = 20

data = typer.Typer(help="Fetch a dataset, check it, or export its split.", no_args_is_help=True)

Spec = Annotated[str, typer.Argument(metavar="DATASET", help="A spec, such as nmnist:root=PATH.")]
Seed = Annotated[int, typer.Option(min=0, help="The trial's seed, for split_seed=trial.")]


def _dataset(text: str) -> "Dataset":
    from evbench.contracts.dataset import Dataset
    from evbench.spec import single

    return single(Dataset, text).plugin


@data.command()
def fetch(dataset: Spec) -> None:
    """Download and unpack a dataset, into root= if that is given, and print its folder."""
    from evbench.data import RecordedDataset

    plugin = _dataset(dataset)
    if isinstance(plugin, RecordedDataset):
        print(plugin.fetch())
    else:
        stderr.print(f"{dataset} has nothing to download.")


@data.command()
def split(
    dataset: Spec,
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder for the lists.")],
    seed: Seed = 0,
) -> None:
    """Write a dataset's split as lists, which a classification dataset's split=FOLDER reads."""
    from evbench.data import DataSource
    from evbench.data.lists import write_split

    source = DataSource(_dataset(dataset))
    chosen = source.split(seed)
    write_split(output, source.listing, chosen)
    stderr.print(f"Wrote the split ({chosen.name}) to {output}")


@data.command()
def check(dataset: Spec, seed: Seed = 0) -> None:
    """Read every sample, and look for leaks. The exit status is 1 if something is wrong."""
    from rich.progress import Progress

    from evbench.data import DataSource, checking
    from evbench.report.text import plain

    source = DataSource(_dataset(dataset))
    with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("Reading")
        findings = checking.check(
            source, seed, lambda done, total: bar.update(task, completed=done, total=total)
        )
    _print_counts(findings)
    subset = ", on a subset" if source.listing.subset else ""
    for line in [f"Split: {findings.split}{subset}", *_contents(findings), *_faults(findings)]:
        stdout.print(plain(line), soft_wrap=True)
    if findings.unreadable or findings.leaks:
        raise typer.Exit(1)


def _print_counts(findings: "Findings") -> None:
    from rich.table import Column, Table

    from evbench.report.text import plain

    sides = {side: counts for side, counts in findings.counts.items() if counts}
    table = Table(
        Column(overflow="fold"), *(Column(side, justify="right") for side in sides), box=None
    )
    names = dict.fromkeys(name for counts in sides.values() for name in counts)
    for name in names if len(names) > 1 else ():
        table.add_row(plain(name), *(f"{counts[name]:,}" for counts in sides.values()))
    table.add_row("total", *(f"{counts.total():,}" for counts in sides.values()), style="bold")
    stdout.print(table)


def _contents(findings: "Findings") -> list[str]:
    from statistics import median

    lines = [f"Left out, {reason}: {count:,}" for reason, count in (+findings.left_out).items()]
    if not findings.events:
        return lines
    width, height = map(max, zip(*findings.sensors, strict=True))
    mixed = f", the largest of {len(findings.sensors):,} sizes" * (len(findings.sensors) > 1)
    events = (f"{pick(findings.events):,.0f}" for pick in (min, median, max))
    durations = (f"{pick(findings.durations) / 1000:,.1f}" for pick in (min, median, max))
    return [
        f"Sensor: {width}×{height}{mixed}",
        f"Events a sample (least, median, most): {' / '.join(events)}",
        f"Duration in ms (least, median, most): {' / '.join(durations)}",
        *lines,
    ]


def _faults(findings: "Findings") -> list[str]:
    from evbench.data.leakage import REACH

    lines = [
        *_itemised("Unreadable samples", findings.unreadable),
        *_itemised("Duplicates across sides", [f"{a} = {b}" for a, b in findings.duplicates]),
    ]
    if near := findings.neighbours:
        lines += [
            f"Nearest training sample to each test sample ({near.tested:,} compared):",
            f"  within {REACH} file numbers: {near.adjacent:.1%} "
            f"({near.adjacent_by_chance:.1%} by chance)",
            f"  almost identical: {near.twins:.1%}",
        ]
        if len(findings.counts["train"]) > 1:
            lines.append(f"  of the same class: {near.same_class:.1%}")
    if findings.leaks:
        lines.append(
            "This split leaks: its scores will be too high. Use the official split if there is "
            "one, or give split= lists that keep each scene on one side."
        )
    else:
        lines.append("No leak found." if near else "Leaks were not looked for: a side is empty.")
    return lines


def _itemised(title: str, items: list[str]) -> list[str]:
    more = [f"  and {len(items) - _MOST_LINES:,} more"] * (len(items) > _MOST_LINES)
    return [f"{title}: {len(items):,}", *(f"  {item}" for item in items[:_MOST_LINES]), *more]
