"""`evbench report`: tables from stored results."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from evbench.console import stderr, stdout
from evbench.errors import DataError, UsageError
from evbench.files import DEFAULT_RESULTS, write_atomically


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    markdown = "markdown"
    latex = "latex"
    html = "html"


_EXTENSIONS = {
    ".txt": Format.table,
    ".csv": Format.csv,
    ".json": Format.json,
    ".md": Format.markdown,
    ".tex": Format.latex,
    ".html": Format.html,
    ".htm": Format.html,
}


def report(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[DIR]...", help="Result folders, merged.", show_default="results/local"
        ),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="By default it follows the extension of -o, else table.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to this file.")
    ] = None,
) -> None:
    """Print or write the tables of stored results, each with its verdict."""
    from evbench.report import print_tables, render
    from evbench.runner.selection import read_current

    format = format or (_format_of(output) if output else Format.table)
    folders = folders or [DEFAULT_RESULTS]
    if not (records := read_current(folders)):
        raise DataError(
            f"{', '.join(map(str, folders))}: no results here; `evbench run` makes some"
        )
    if output:
        if output.exists() and not output.is_file():
            raise UsageError(f"{output} is not a plain file; give -o one, or leave -o out to print")
        write_atomically(output.resolve(), render(records, format).encode())
        stderr.print(f"wrote {output}")
    elif format == Format.table:
        print_tables(records, stdout)
    else:
        sys.stdout.buffer.write(render(records, format).encode())


def _format_of(output: Path) -> Format:
    if output.suffix.lower() not in _EXTENSIONS:
        raise UsageError(f"{output}: give --format, or end the name in {', '.join(_EXTENSIONS)}")
    return _EXTENSIONS[output.suffix.lower()]
