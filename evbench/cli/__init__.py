"""The `evbench` command. Command modules import what is heavy inside their functions."""

import io
import logging
import sys

import typer

from evbench.cli.compare import compare
from evbench.cli.data import data
from evbench.cli.encode import encode
from evbench.cli.listing import list_plugins
from evbench.cli.plugin import plugin
from evbench.cli.pretrain import pretrain
from evbench.cli.report import report
from evbench.cli.run import run
from evbench.cli.show import show
from evbench.cli.status import status
from evbench.console import stderr
from evbench.errors import Error
from evbench.version import __version__

app = typer.Typer(
    help="Compare event-camera representations, fairly and fast. Add --debug for tracebacks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(run)
app.command()(status)
app.command("list")(list_plugins)
app.command()(report)
app.command()(compare)
app.command()(pretrain)
app.command()(show)
app.command()(encode)
app.add_typer(data, name="data")
app.add_typer(plugin, name="plugin")


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit


class _LogLines(logging.Handler):
    """Prints through the console, so that lines appear above a live progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(self.format(record), style="yellow" if record.levelno > logging.INFO else None)


def main() -> None:
    # Taken out by hand so that it works before or after any command.
    debug = "--debug" in sys.argv
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("evbench")
    log.addHandler(_LogLines())
    log.setLevel(logging.DEBUG if debug else logging.INFO)
    log.propagate = False
    try:
        app([word for word in sys.argv[1:] if word != "--debug"], prog_name="evbench")
    except Exception as error:
        from evbench.loading import explain

        if debug:
            stderr.print_exception()
        expected = isinstance(error, Error | OSError)
        message = error if expected else f"{explain(error)}. --debug shows the traceback"
        stderr.print(f"error: {message}", style="red")
        sys.exit(2)
