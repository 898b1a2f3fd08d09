"""The report as one HTML file that loads nothing else."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from evbench.contracts.parameters import spell
from evbench.report import charts, protocol
from evbench.report.confusion import Confusion, confusion
from evbench.report.figures import Styles, drawn_rows, row_styles, table_charts
from evbench.report.sections import NO_RESULTS, Section
from evbench.report.tables import Table
from evbench.report.text import counted, plain
from evbench.runner.record import GALLERY
from evbench.version import __version__

_PAGE = files(__package__) / "page"
_MOST_MATRICES = 12


class Picture(NamedTuple):
    caption: str
    png: bytes

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{b64encode(self.png).decode()}"


class Bar(NamedTuple):
    """A row's headline mean and interval, in percent of the column's width."""

    style: str
    low: float
    mean: float
    high: float


@dataclass(frozen=True)
class Panel:
    """A section, with what only the page can show."""

    section: Section
    bars: list[Bar | None] = field(default_factory=list)
    figures: list[charts.Chart] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)
    matrices: list[Confusion] = field(default_factory=list)
    predictions: list[Picture] = field(default_factory=list)
    gallery: list[Picture] = field(default_factory=list)
    provenance: dict[str, str] = field(default_factory=dict)


def write(sections: Sequence[Section]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: plain(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["frame"] = charts
    script = (_PAGE / "sort.js").read_text("utf-8")
    return templates.get_template("report.html").render(
        # A page is read from the top, so a ranking stands above the tables that it sums up.
        panels=list(_panels(sorted(sections, key=lambda section: section.searched))),
        overview=_overview([section.table for section in sections if section.table]),
        style=Markup((_PAGE / "style.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=__version__,
    )


def _overview(tables: Sequence[Table]) -> str:
    if not tables:
        return NO_RESULTS
    records = [record for table in tables for record in table.records]
    names = {row.representation_id for table in tables for row in table.contenders}
    unfinished = sum(record.status != "done" for record in records)
    parts = [
        counted(len(names), "representation"),
        counted(len(records), "trial") + (f", {unfinished:,} failed or missing" * bool(unfinished)),
        max(record.stamp for record in records)[:10],
    ]
    return " · ".join(filter(None, parts))


def _panels(sections: Sequence[Section]) -> Iterator[Panel]:
    shown: set[Picture] = set()
    labels = {row.label for s in sections if s.table for row in s.table.contenders}
    for section in sections:
        if not (table := section.table):
            yield Panel(section)
            continue
        styles = row_styles(table, labels)
        gallery, predictions = _pictures(table)
        yield Panel(
            section,
            _bars(table, styles),
            table_charts(table, section.costs, styles),
            [(row.label, styles[row]) for row in drawn_rows(table)],
            list(filter(None, map(confusion, table.contenders[:_MOST_MATRICES]))),
            predictions,
            # Tables on one dataset often hold the same pictures.
            [] if shown.issuperset(gallery) else gallery,
            _provenance(table),
        )
        shown.update(gallery)


def _bars(table: Table, styles: Styles) -> list[Bar | None]:
    """The floor has none: it would squeeze the differences that matter into a corner."""
    intervals = {row: table.interval(row) for row in table.contenders}
    ends = [end for interval in intervals.values() for end in interval]
    if all(low == high for low, high in intervals.values()):
        # With no intervals to judge it by, a zoomed scale would make any gap look large.
        ends.append(0)
    if len(intervals) < 2 or min(ends) == max(ends):
        return []
    scale = charts.Axis("", min(ends), max(ends), [], (0, 100))
    bars = {
        row: Bar(styles.get(row, "front"), scale(low), scale(table.score(row)), scale(high))
        for row, (low, high) in intervals.items()
    }
    return [bars.get(row) for row in table.rows]


def _pictures(table: Table) -> tuple[list[Picture], list[Picture]]:
    """The gallery, and the task's own pictures from each row's first seed that has any."""
    gallery: dict[str, Picture] = {}
    for record in sorted(table.records, key=lambda record: record.seed):
        if png := record.outcome.pictures.get(GALLERY):
            gallery.setdefault(record.row_id, Picture(record.representation.label, png))
    predictions = []
    for row in table.contenders:
        for record in sorted(row.done, key=lambda record: record.seed):
            if own := {k: png for k, png in record.outcome.pictures.items() if k != GALLERY}:
                predictions += [Picture(f"{row.label}: {k}", png) for k, png in own.items()]
                break
    return sorted(gallery.values()), predictions


def _provenance(table: Table) -> dict[str, str]:
    record = table.newest
    plugins = {
        "Task": (record.task, record.candidates),
        "Dataset": (record.dataset, {}),
        "Tested on": (record.test_on, {}),
        "Backbone": (record.backbone, {}),
    }
    entries = {
        kind: _full_spec(info.name, info.parameters, grid)
        for kind, (info, grid) in plugins.items()
        if info
    }
    infos = (row.newest.representation for row in table.rows if not row.newest.is_floor)
    specs = dict.fromkeys(_full_spec(info.name, info.parameters, {}) for info in infos)
    versions = dict.fromkeys(pair for r in table.records for pair in r.environment.versions.items())
    entries |= {
        "Representations": "; ".join(specs),
        "Data fingerprint": record.data.fingerprint,
        "Hardware": protocol.hardware(table),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions),
    }
    return {name: text for name, text in entries.items() if text}


def _full_spec(name: str, parameters: dict[str, Any], grid: dict[str, list[Any]]) -> str:
    values = {key: ",".join(map(spell, grid.get(key, [v]))) for key, v in parameters.items()}
    return ":".join([name, *(f"{key}={value}" for key, value in values.items() if value)])
