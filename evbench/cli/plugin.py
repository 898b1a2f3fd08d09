"""`evbench plugin new` and `evbench plugin check`."""

from __future__ import annotations

from dataclasses import MISSING, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evbench.console import stdout
from evbench.errors import Error

if TYPE_CHECKING:
    from evbench.contracts.plugin import Plugin
    from evbench.spec import Choice

plugin = typer.Typer(help="Start a plugin package, or check a plugin.", no_args_is_help=True)


@plugin.command()
def new(name: Annotated[str, typer.Argument(help="Of the folder and its representation.")]) -> None:
    """Write an installable package with a working representation and its tests."""
    from evbench.testing.scaffold import write_package

    folder = write_package(name, Path())
    stdout.print(f"Wrote {folder}. Next:\n  pip install -e ./{name}\n  evbench run -r {name}")


@plugin.command()
def check(
    name: Annotated[str, typer.Argument(help="A spec, a package, or file.py:Class.")],
) -> None:
    """Run the conformance checks. Exits 1 if one fails."""
    from evbench.testing import finding

    problems, members = finding.problems(name), finding.named(name)
    for problem in problems:
        _print(f"FAILED  {problem}", "red")
    passed = [_check(base, text, in_package=text != name) for base, text in members]
    if problems or not all(passed):
        raise typer.Exit(1)


def _check(base: type[Plugin], text: str, in_package: bool) -> bool:
    from evbench import spec, testing

    try:
        choices = _defaults(base, text) if in_package else spec.expand(base, text)
    except Error as error:
        if not in_package:
            raise
        _print(f"FAILED  {error}", "red")
        return False
    passed = True
    for choice in choices:
        _print(f"{base.kind} {choice.label}", "bold")
        for result in testing.results(choice.plugin):
            if result.failure:
                passed = False
                _print(f"  FAILED   {result.check}: {result.failure}", "red")
            elif result.skipped:
                _print(f"  skipped  {result.check}: {result.skipped}", "yellow")
            else:
                _print(f"  ok       {result.check}")
    return passed


def _defaults(base: type[Plugin], name: str) -> list[Choice[Plugin]]:
    """A package's plugin with its default parameters; none if it lacks a default."""
    from evbench import spec

    for field in fields(spec.plugin_class(base, name)):
        if field.init and field.default is field.default_factory is MISSING:
            _print(f"{base.kind} {name}: skipped; check {name}:{field.name}=...", "yellow")
            return []
    return spec.expand(base, name)


def _print(text: str, style: str | None = None) -> None:
    stdout.print(text, style=style, soft_wrap=True)
