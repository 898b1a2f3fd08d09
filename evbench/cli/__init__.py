"""The `evbench` command. Command modules import what is heavy inside their functions."""

import logging
import sys

import typer
from rich.logging import RichHandler

from evbench.cli.console import fail, stderr
from evbench.cli.data import data
from evbench.cli.encode import encode
from evbench.cli.report import report
from evbench.errors import Error
from evbench.version import __version__

app = typer.Typer(
    help="Compare event-camera representations, fairly and fast. Add --debug for tracebacks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(report)
app.command()(encode)
app.add_typer(data, name="data")


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    # Taken out by hand so that it works before or after any command.
    debug = "--debug" in sys.argv
    log = logging.getLogger("evbench")
    log.addHandler(RichHandler(console=stderr, show_time=False, show_path=False, show_level=False))
    log.setLevel(logging.DEBUG if debug else logging.INFO)
    try:
        app([word for word in sys.argv[1:] if word != "--debug"], prog_name="evbench")
    except (Error, OSError) as error:
        if debug:
            stderr.print_exception()
        fail(str(error))
