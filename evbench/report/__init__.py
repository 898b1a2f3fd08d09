"""Turns records into tables with a verdict, in several formats."""

from collections.abc import Iterable
from importlib import import_module

from rich.console import Console
from rich.text import Text

from evbench.errors import UsageError, suggest
from evbench.report import terminal, tidy
from evbench.report.sections import build_sections
from evbench.report.tables import build_tables
from evbench.runner.record import Record

__all__ = ["print_tables", "render"]

_TIDY = {"csv": tidy.write_csv, "json": tidy.write_json}
_MODULES = {"table": "terminal", "markdown": "markdown", "latex": "latex", "html": "html"}


def render(records: Iterable[Record], format: str = "table") -> str:
    """The report on the records that stand, as table, csv, json, markdown, latex or html."""
    if format in _TIDY:
        return _TIDY[format](records)
    if format not in _MODULES:
        raise UsageError(f"no format is named {format!r}. {suggest(format, [*_TIDY, *_MODULES])}")
    writer = import_module(f"{__name__}.{_MODULES[format]}")
    return str(writer.write(build_sections(build_tables(records))))


def print_tables(records: Iterable[Record], console: Console) -> None:
    width = console.width if console.is_terminal else None
    lines = terminal.lines(build_sections(build_tables(records)), width)
    console.print(Text("\n").join(lines), soft_wrap=True)
