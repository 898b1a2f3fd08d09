"""`evbench compare`: the regression gate."""

import math
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from evbench.cli.options import Device
from evbench.console import stdout
from evbench.errors import UsageError

_GATE_SUITE = "ci"

Specs = list[str] | None


class Format(StrEnum):
    table = "table"
    markdown = "markdown"


def _narrowing(*flags: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*flags, help="With --revisions, as for run.")
    return option


def compare(
    base: Annotated[str, typer.Argument(help="A results folder or pytest-benchmark JSON.")],
    new: Annotated[str, typer.Argument(help="The same, from the new code.")],
    suite: Annotated[
        str | None, typer.Argument(help="What --revisions runs.", show_default=_GATE_SUITE)
    ] = None,
    revisions: Annotated[
        bool,
        typer.Option("--revisions", help="BASE and NEW are git revisions; . is the working tree."),
    ] = False,
    task: Annotated[Specs, _narrowing("-t", "--task")] = None,
    dataset: Annotated[Specs, _narrowing("-d", "--dataset")] = None,
    representation: Annotated[Specs, _narrowing("-r", "--representation")] = None,
    backbone: Annotated[Specs, _narrowing("-b", "--backbone")] = None,
    device: Device = "auto",
    metric: Annotated[Specs, typer.Option(help="Compare only this metric. It repeats.")] = None,
    time_threshold: Annotated[
        float, typer.Option(min=0, help="The percentage by which a timing may worsen.")
    ] = 10,
    score_threshold: Annotated[
        float, typer.Option(min=0, help="The percentage of its value that another score may lose.")
    ] = 2,
    format: Annotated[Format, typer.Option(help="markdown suits a pull request.")] = Format.table,
) -> None:
    """Compare new results with a baseline. Exits 1 on a regression, or on a row left unchecked."""
    from rich.text import Text

    from evbench.compare import findings, writing
    from evbench.report import markdown, terminal

    if not math.isfinite(time_threshold + score_threshold):
        raise UsageError("a threshold must be a finite number")
    rules = findings.Rules(time_threshold / 100, score_threshold / 100, metric or ())
    kinds = "tasks", "datasets", "representations", "backbones"
    given = task, dataset, representation, backbone
    options = {kind: specs for kind, specs in zip(kinds, given, strict=True) if specs}
    if revisions:
        from evbench.compare.revisions import measure
        from evbench.compare.worker import Request

        sides = measure([base, new], Request(suite or _GATE_SUITE, options, [], device), rules)
    elif suite or options:
        raise UsageError("a suite, -t, -d, -r and -b choose what to run, so they need --revisions")
    else:
        from evbench.compare.reading import read_sides

        sides = read_sides(Path(base), Path(new))
        rules.check(name for side in sides for row in side for name in row.metrics)
    found = findings.compare(*sides, rules)
    sections = [writing.section(f"{base} → {new}", found, rules)]
    if format == Format.markdown:
        sys.stdout.buffer.write(markdown.write(sections).encode())
    else:
        stdout.print(Text("\n").join(terminal.lines(sections)), soft_wrap=True)
    if not findings.passes(found):
        raise typer.Exit(1)
