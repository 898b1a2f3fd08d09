"""Reads and checks a suite's TOML."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, structs

from evbench import registry
from evbench.contracts.backbone import Backbone
from evbench.contracts.dataset import Dataset
from evbench.contracts.plugin import Plugin
from evbench.contracts.representation import Representation
from evbench.contracts.task import OVERALL, Task
from evbench.errors import Error, LimitError, UsageError, suggest
from evbench.limits import MAX_SUITE_BYTES
from evbench.runner.suite_specs import anchored
from evbench.seeds import parse_seeds

T = TypeVar("T")
Specs = str | Annotated[list[str], Meta(min_length=1)] | None
Seed = Annotated[int, Meta(ge=0, lt=2**32)]


class Block(Struct, forbid_unknown_fields=True, kw_only=True):
    """One [[run]]. What it leaves out comes from the top of the file."""

    tasks: Specs = None
    datasets: Specs = None
    representations: Specs = None
    backbones: Specs = None
    seeds: Seed | str | Annotated[list[Seed], Meta(min_length=1)] | None = None
    epochs: Annotated[int, Meta(ge=1)] | None = None
    test_on: str | None = None
    validation_only: bool | None = None


class Column(Struct, forbid_unknown_fields=True):
    dataset: str
    metric: str
    sequence: str = OVERALL
    scale: float = 1.0
    """Turns a figure as printed into the metric's unit."""


class Row(Struct, forbid_unknown_fields=True):
    method: str
    values: list[float]
    """One for each column; nan where the paper has none."""
    representation: str | None = None


class PublishedTable(Struct, forbid_unknown_fields=True):
    source: str
    columns: list[Column]
    rows: list[Row]

    def __post_init__(self) -> None:
        for row in self.rows:
            if len(row.values) != len(self.columns):
                raise ValueError(
                    f"{row.method} has {len(row.values)} values for {len(self.columns)} columns; "
                    "write nan for a gap"
                )


class _Document(Block):
    title: str = ""
    extends: str | None = None
    run: Block | list[Block] = []
    published: PublishedTable | list[PublishedTable] = []


class Suite(Struct):
    name: str
    title: str
    shared: Block
    runs: list[Block]
    published: list[PublishedTable]

    @property
    def blocks(self) -> list[Block]:
        return [_completed(block, self.shared) for block in self.runs or [Block()]]


_STRUCT_BY_KEY = {"run": Block, "published": PublishedTable, "columns": Column, "rows": Row}
_KINDS: dict[str, type[Plugin]] = {
    "tasks": Task,
    "datasets": Dataset,
    "representations": Representation,
    "backbones": Backbone,
}


def listed(value: T | list[T] | None) -> list[T]:
    return value if isinstance(value, list) else [] if value is None else [value]


def seeds_of(block: Block) -> list[int]:
    return parse_seeds(block.seeds) if isinstance(block.seeds, str) else listed(block.seeds)


def read_suite(name: str, folder: Path = Path(), extending: Sequence[Path] = ()) -> Suite:
    """A registered suite, or a file, which is looked for in `folder`."""
    entries = registry.installed().entries["suite"]
    path = Path(entries[name].target) if name in entries else folder / Path(name).expanduser()
    if not path.is_file():
        if path.suffix or "/" in name:
            raise UsageError(f"{path}: no such suite file")
        raise UsageError(f"no suite is named {name!r}. {suggest(name, entries)}")
    with naming(path):
        if path.resolve() in extending:
            raise UsageError("it extends itself")
        document = _decode(path)
        shared = Block(**{key: getattr(document, key) for key in Block.__struct_fields__})
        runs, published = listed(document.run), listed(document.published)
        # Checking imports every plugin that a suite names, which installed suites are spared.
        if name not in entries:
            _settle(shared, *runs, published=published, folder=path.parent)
        if document.extends:
            base = read_suite(document.extends, path.parent, [*extending, path.resolve()])
            # Figures belong to a protocol, so only a file that changes none of it inherits them.
            if shared == Block() and not runs:
                published = [*base.published, *published]
            shared, runs = _completed(shared, base.shared), runs or base.runs
        suite = Suite(
            name if name in entries else path.stem, document.title, shared, runs, published
        )
        if not extending and not all(block.datasets for block in suite.blocks):
            raise UsageError('name the datasets of every run, as in datasets = ["sim-shapes"]')
    return suite


@contextmanager
def naming(file: object) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise type(error)(f"{file}: {error}") from error


def _decode(path: Path) -> _Document:
    try:
        if path.stat().st_size > MAX_SUITE_BYTES:
            raise LimitError(f"it is past a suite's limit of {MAX_SUITE_BYTES:,} bytes")
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _Document, strict=False)
    except OSError as error:
        raise UsageError(error.strerror) from error
    except UnicodeDecodeError as error:
        raise UsageError("it is not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"it is not valid TOML: {error}") from error
    except msgspec.ValidationError as error:
        raise UsageError(_reworded(str(error))) from error


def _reworded(message: str) -> str:
    """msgspec's complaint, with places counted from 1 and the near matches of an unknown key."""
    cause, _, where = message.partition(" - at `$.")
    steps = re.findall(r"(\w+)(?:\[(\d+)\])?", where)
    place = ", ".join(f"{key} {int(index) + 1}" if index else key for key, index in steps)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        keys = (_STRUCT_BY_KEY[steps[-1][0]] if steps else _Document).__struct_fields__
        cause = f"no key is named {unknown[1]!r}. {suggest(unknown[1], keys)}"
        if steps and unknown[1] in _Document.__struct_fields__:
            cause = f"{unknown[1]} belongs at the top of the file, before any [[...]] heading"
    cause = cause.replace(" | null", "")
    return f"{place}: {cause}" if place else cause


def _settle(*blocks: Block, published: Sequence[PublishedTable], folder: Path) -> None:
    """Check every spec, and make its paths relative to `folder`."""
    for block in blocks:
        for key, kind in _KINDS.items():
            specs: list[str] = listed(getattr(block, key))
            setattr(block, key, [anchored(kind, text, folder) for text in specs] or None)
        block.test_on = block.test_on and anchored(Dataset, block.test_on, folder)
        block.seeds = seeds_of(block) or None
    for table in published:
        for column in table.columns:
            column.dataset = anchored(Dataset, column.dataset, folder)
        for row in table.rows:
            if row.representation:
                row.representation = anchored(Representation, row.representation, folder)


def _completed(block: Block, fallback: Block) -> Block:
    given = {key: value for key, value in structs.asdict(block).items() if value is not None}
    return structs.replace(fallback, **given)
