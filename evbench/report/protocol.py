"""The facts behind a table: what was run, on which data and machine, and what went wrong."""

from collections import defaultdict
from collections.abc import Iterable

from evbench.report.tables import Table
from evbench.report.text import listing
from evbench.runner.record import Record, SuiteInfo
from evbench.runner.selection import settings_label, shared_plugins


def marks(table: Table) -> list[str]:
    """What a reader must know before quoting a figure."""
    record = table.newest
    flags = {
        "simulated data": record.data.simulated,
        "subset": record.data.subset,
        "departs from the suite's protocol": bool(_departures(table)),
    }
    return [mark for mark, applies in flags.items() if applies]


def suites(table: Table) -> list[SuiteInfo]:
    return list({r.suite.name: r.suite for r in table.records if r.suite}.values())


def facts(table: Table) -> dict[str, str]:
    record = table.newest
    seeds = sorted({record.seed for record in table.records})
    entries = {
        "Suite": _joined(suite.title or suite.name for suite in suites(table)),
        "Departures": _joined(_departures(table)),
        "Split": split(table),
        "Seeds": _runs(seeds) if table.seeded else "",
        "Chosen by validation": _choices(table),
        "Weights": _weights(table),
        "Precisions differ": _precisions(table),
        "Code differs": _earlier_code(table),
        "Left out": _left_out(table),
        "Timed": workload(table),
        "Hardware": hardware(table) if record.timed else "",
        "Failed": _failures(table),
    }
    return {name: text for name, text in entries.items() if text}


def split(table: Table) -> str:
    data = table.newest.data
    sizes = ", ".join(f"{count:,} {part}" for part, count in data.sizes.items() if count)
    return f"{data.split} ({sizes})" if sizes else data.split


def hardware(table: Table) -> str:
    machines = (record.environment for record in table.records if record.status == "done")
    return _joined(f"{m.hardware} ({m.device}, threads: {m.threads})" for m in machines)


def workload(table: Table) -> str:
    """What one timed call holds, without which a latency cannot be held against a budget."""
    counts = (record.outcome.details.get("events_per_call") for record in table.records)
    return _joined(f"{n:,.0f} events a call on average" for n in counts if isinstance(n, float))


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(texts))


def _departures(table: Table) -> list[str]:
    return [text for record in table.records if record.suite for text in record.suite.departures]


def _runs(seeds: list[int]) -> str:
    if len(seeds) > 5 and seeds[-1] - seeds[0] + 1 == len(seeds):
        return f"{seeds[0]} to {seeds[-1]}"
    return ", ".join(map(str, seeds))


def _choices(table: Table) -> str:
    if table.newest.validation_only or not table.newest.candidates:
        return ""
    return _joined(f"{row.label}: {settings_label(row.newest)}" for row in table.contenders)


def _weights(table: Table) -> str:
    record = table.newest
    owners = [(row.label, row.newest.representation.weights) for row in table.rows]
    owners += [(info.label, info.weights) for _, info in shared_plugins(record)]
    return _joined(f"{owner}: {weights}" for owner, weights in owners if weights)


def _precisions(table: Table) -> str:
    """What `precision=auto` chose for each row, if the trials' machines did not all agree."""
    labels = _labels_by(
        (precision, record)
        for record in table.records
        if isinstance(precision := record.outcome.details.get("precision"), str)
    )
    if len(labels) < 2:
        return ""
    return _joined(f"{name} for {rows}" for name, rows in sorted(labels.items()))


def _earlier_code(table: Table) -> str:
    """The rows that met another version of a built-in task, dataset or backbone."""
    latest = {(kind, info.code) for kind, info in shared_plugins(table.newest)}

    def earlier(record: Record) -> list[str]:
        kinds = (kind for kind, info in shared_plugins(record) if (kind, info.code) not in latest)
        return list(dict.fromkeys(kinds))

    labels = _labels_by((listing(kinds), r) for r in table.records if (kinds := earlier(r)))
    return _joined(f"an earlier version of the {what} ran {rows}" for what, rows in labels.items())


def _left_out(table: Table) -> str:
    counts: dict[str, set[int]] = defaultdict(set)
    for record in table.records:
        for reason, count in [*record.data.left_out.items(), *_left_out_by_task(record)]:
            counts[reason].add(count)
    return _joined(
        f"{reason}: {min(seen):,}" + (f" to {max(seen):,}" if len(seen) > 1 else "")
        for reason, seen in counts.items()
        if max(seen)
    )


def _left_out_by_task(record: Record) -> list[tuple[str, int]]:
    """A task gives one count, or a count for each reason."""
    given = record.outcome.details.get("left_out")
    reasons = given if isinstance(given, dict) else {"test samples": given}
    return [(reason, count) for reason, count in reasons.items() if isinstance(count, int)]


def _failures(table: Table) -> str:
    labels = _labels_by(
        (record.error.strip().partition("\n")[0] or "no message", record)
        for record in table.records
        if record.status == "failed"
    )
    return _joined(f"{names} ({cause})" for cause, names in labels.items())


def _labels_by(traits: Iterable[tuple[str, Record]]) -> dict[str, str]:
    """For each trait, a listing of the representations whose records have it."""
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    for trait, record in traits:
        labels[trait][record.representation.label] = None
    return {trait: listing(list(names)) for trait, names in labels.items()}
