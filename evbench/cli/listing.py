"""`evbench list`."""

import ast
import dataclasses
import importlib.util
import inspect
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

import evbench
from evbench import registry
from evbench.console import stdout
from evbench.errors import UsageError, suggest


def list_plugins(
    kind: Annotated[str | None, typer.Argument(help=", ".join(registry.KINDS))] = None,
    name: Annotated[str | None, typer.Argument(help="Show this one in full.")] = None,
) -> None:
    """List the installed representations, backbones, tasks, datasets and suites."""
    installed = registry.installed()
    kinds = [known for known in registry.KINDS if kind in (None, known, f"{known}s")]
    if not kinds:
        kinds, name = [k for k in registry.KINDS if kind in installed.entries[k]], kind
    if not kinds:
        raise UsageError(f"no kind is named {kind!r}. {suggest(kind or '', registry.KINDS)}")
    for each in kinds:
        if name and each == "suite":
            stdout.print(
                Path(installed.entry(each, name).target).read_text("utf-8"), soft_wrap=True
            )
        elif name:
            _show(each, name)
        else:
            entries = installed.entries[each].values()
            _print_table([f"{each}s", ""], ((e.name, _summary(each, e)) for e in entries))


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=None, pad_edge=False)
    table.columns[0].no_wrap, table.columns[0].style = True, "cyan"
    for row in rows:
        table.add_row(*row)
    stdout.print(table, "")


def _summary(kind: str, entry: registry.Entry) -> str:
    """Read from the source, since importing every plugin would take seconds."""
    origin = "" if entry.package == "evbench" else f" ({entry.package})"
    try:
        if kind == "suite":
            return (
                f"{tomllib.loads(Path(entry.target).read_text('utf-8')).get('title', '')}{origin}"
            )
        module, _, name = entry.target.rpartition(":")
        found = importlib.util.find_spec(module)
        if not (found and found.origin):
            return f"cannot be loaded: there is no module {module}{origin}"
        body = ast.parse(Path(found.origin).read_bytes()).body
    except Exception as error:
        return f"cannot be loaded: {error!r}{origin}"
    classes = (node for node in body if isinstance(node, ast.ClassDef) and node.name == name)
    return (next(map(ast.get_docstring, classes), None) or "").partition("\n")[0] + origin


def _show(kind: str, name: str) -> None:
    from evbench.contracts.parameters import describe, spell
    from evbench.contracts.plugin import parameter_types
    from evbench.spec import plugin_class

    cls = plugin_class(getattr(evbench, kind.title()), name)
    stdout.print(f"{kind} {name}", style="bold")
    stdout.print(inspect.getdoc(cls) or "", "", sep="\n", soft_wrap=True)
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    rows = [
        (key, "" if defaults[key] is dataclasses.MISSING else spell(defaults[key]), describe(hint))
        for key, hint in parameter_types(cls).items()
    ]
    _print_table(["parameter", "default", "values"], rows)
    if issubclass(cls, evbench.Representation) and dataclasses.MISSING not in defaults.values():
        stdout.print(f"Channels: {', '.join(cls().channel_names())}")
