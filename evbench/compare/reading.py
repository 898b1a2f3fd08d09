"""The two sides of a comparison from disk: results folders, or pytest-benchmark's JSON."""

from pathlib import Path

import msgspec

from evbench.compare.changes import Timing
from evbench.compare.rows import Row, rows_of
from evbench.contracts.task import Metric
from evbench.errors import DataError, UsageError
from evbench.runner.store import read_records

_TIME = Metric("time_ms", "ms", "lower")


class _Statistics(msgspec.Struct):
    q1: float
    median: float
    q3: float
    min: float
    rounds: int


class _Benchmark(msgspec.Struct):
    fullname: str
    stats: _Statistics


class _Processor(msgspec.Struct):
    brand_raw: str = ""
    count: int = 0
    family: int | str = ""
    model: int | str = ""


class _Machine(msgspec.Struct):
    machine: str = ""
    cpu: _Processor = msgspec.field(default_factory=_Processor)


class _Session(msgspec.Struct):
    benchmarks: list[_Benchmark]
    machine_info: _Machine = msgspec.field(default_factory=_Machine)


def read_sides(base: Path, new: Path) -> tuple[list[Row], list[Row]]:
    for path in (base, new):
        if not path.exists():
            raise DataError(f"{path}: no such folder or file. For git revisions, add --revisions")
    if base.is_dir() != new.is_dir():
        raise UsageError(
            f"{base} and {new}: give two results folders, or two pytest-benchmark files"
        )
    for outer, inner in ((base, new), (new, base)):
        if outer.resolve() in inner.resolve().parents:
            raise UsageError(
                f"{inner} lies inside {outer}, so its results would be compared with themselves; "
                "give two separate folders"
            )
    read = _read_folder if base.is_dir() else _read_benchmarks
    return read(base), read(new)


def _read_folder(folder: Path) -> list[Row]:
    records = read_records([folder])
    # A report can do without a damaged record, but a gate would pass what it did not check.
    stored = sum(record.status != "pending" for record in records)
    files = folder.resolve().rglob("[!.]*-*-*.json")
    if stored < sum(file.parent.name == "trials" for file in files):
        raise DataError(f"{folder}: a record cannot be read; delete it and run its trial again")
    return rows_of(records)


def _read_benchmarks(file: Path) -> list[Row]:
    try:
        session = msgspec.json.decode(file.read_text("utf-8-sig"), type=_Session)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DataError(f"{file} is not what `pytest --benchmark-json` writes: {error}") from None
    machine, cpu = session.machine_info.machine, session.machine_info.cpu
    hardware = f"{cpu.brand_raw} ({machine}, family {cpu.family}, model {cpu.model})"
    conditions = {"hardware": f"{hardware}, {cpu.count} cores"}
    rows = []
    for benchmark in session.benchmarks:
        name, stats = benchmark.fullname, benchmark.stats
        low, median, high, best = (1e3 * s for s in (stats.q1, stats.median, stats.q3, stats.min))
        timing = Timing(low, median, high, best, stats.rounds)
        rows.append(
            Row("pytest-benchmark", name, [name], conditions, [_TIME.name], {_TIME: timing})
        )
    return rows
