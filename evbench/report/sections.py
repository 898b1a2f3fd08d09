"""A report as sections, each with a verdict, sheets of numbers and the facts behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from evbench.report import protocol
from evbench.report.costs import Costs, cost_remarks, join_costs
from evbench.report.ranks import comparable_groups, rank_sheet
from evbench.report.recipes import recipe_sheet, searches
from evbench.report.sheets import Sheet, table_sheets
from evbench.report.tables import Table
from evbench.report.text import counted, listing
from evbench.report.verdict import Verdict, judge, omissions

NO_RESULTS = "No results."
_CITATION = "Published figures"
_SPREAD = "± is the 95% interval over seeds"


@dataclass(frozen=True)
class Section:
    title: str
    marks: list[str]
    verdict: Verdict
    sheets: list[Sheet]
    facts: dict[str, str]
    table: Table | None = None
    """None for a summary of several tables."""
    costs: list[Costs] = field(default_factory=list)
    searched: bool = False
    """Whether a search's ranking sums it up."""

    @property
    def citation(self) -> dict[str, str]:
        return {name: fact for name, fact in self.facts.items() if name == _CITATION}

    @property
    def marked_title(self) -> str:
        return self.title + (f" ({', '.join(self.marks)})" if self.marks else "")

    @property
    def summary(self) -> str:
        return " ".join([self.verdict.headline, *self.verdict.remarks])


def build_sections(tables: Sequence[Table]) -> list[Section]:
    groups = list(searches(tables))
    searched = {table for group in groups for table in group}
    sections = [
        replace(_table_section(table, costs), searched=table in searched)
        for table, costs in join_costs(tables).items()
    ]
    return [*sections, *_rank_sections(tables), *map(_search_section, groups)]


def _table_section(table: Table, costs: list[Costs]) -> Section:
    verdict = judge(table)
    if costs:
        lead, rest = verdict.remarks[:1], verdict.remarks[1:]
        verdict = replace(verdict, remarks=lead + cost_remarks(verdict, costs[0]) + rest)
    sheets = table_sheets(table, verdict, costs[0].latencies if costs else {})
    facts = protocol.facts(table)
    if costs:
        timed = costs[0].timed
        source = f"{timed.newest.task.label} on {protocol.hardware(timed)}"
        facts["Encoding"] = "; ".join(filter(None, [source, protocol.workload(timed)]))
    sources = (figure.source for suite in protocol.suites(table) for figure in suite.published)
    if cited := "; ".join(dict.fromkeys(sources)):
        facts[_CITATION] = cited
    gap = "the gap to the top row is a 95% paired bootstrap over test samples"
    if key := _statistics(sheets[0], verdict.method, gap if verdict.gaps else ""):
        facts["Statistics"] = key
    return Section(table.title, protocol.marks(table), verdict, sheets, facts, table, costs)


def _statistics(sheet: Sheet, *methods: str) -> str:
    has_spread = any(column.spread_width for column in sheet.columns)
    return "; ".join(filter(None, [_SPREAD if has_spread else "", *methods]))


def _marks(tables: Sequence[Table]) -> list[str]:
    return list(dict.fromkeys(mark for table in tables for mark in protocol.marks(table)))


def _search_section(tables: Sequence[Table]) -> Section:
    record, sheet = tables[0].newest, recipe_sheet(tables)
    lines = sheet.lines
    _, score, _, *recipe = lines[0]
    level = sum(own.place == 1 for _, own, *_ in lines)
    leader = f"{level} recipes share" if level > 1 else f"{recipe[0].text} has"
    remarks = [] if level > 1 else [f"Its recipe is {' with '.join(c.text for c in recipe[1:])}."]
    remarks += omissions([record for table in tables for record in table.records])
    caveat = "the order is not tested, and the best of many validation scores is optimistic"
    return Section(
        f"{record.task.name} on {record.dataset.label}, "
        f"{counted(len(lines), 'recipe')} ranked by validation",
        _marks(tables),
        Verdict(f"{leader} the best {tables[0].headline.name}, {score.text}.", remarks),
        [sheet],
        {"Split": protocol.split(tables[0]), "Statistics": _statistics(sheet, caveat)},
    )


def _rank_sections(tables: Sequence[Table]) -> Iterator[Section]:
    for group in comparable_groups(tables):
        if sheet := rank_sheet(group):
            record = group[0].newest
            tasks = {table.newest.task.label for table in group}
            task = record.task.label if len(tasks) == 1 else record.task.name
            backbone = f" with {record.backbone.label}" if record.backbone else ""
            first = [name.text for name, rank, *_ in sheet.lines if rank.place == 1]
            verb = "has" if len(first) == 1 else "share"
            yield Section(
                f"{task} across {len(group)} datasets{backbone}",
                _marks(group),
                Verdict(f"{listing(first)} {verb} the best mean rank."),
                [sheet],
                {
                    "Statistics": f"ranks by mean {group[0].headline.name}, among the "
                    "representations measured on every dataset; ranks are not tested"
                },
            )
