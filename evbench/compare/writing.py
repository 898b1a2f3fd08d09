"""A comparison as sections of a report, for the terminal or a pull request."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from evbench.compare.findings import Finding, Rules, Verdict, passes
from evbench.report import verdict
from evbench.report.sections import Section
from evbench.report.sheets import NOTHING, Cell, Column, Sheet, text_column
from evbench.report.text import counted, number

_ORDER = list(Verdict)
_NOUNS = {Verdict.REGRESSION, Verdict.IMPROVEMENT}


def section(title: str, findings: Sequence[Finding], rules: Rules) -> Section:
    """One sheet for each table, with the worst news first."""
    findings = sorted(findings, key=lambda f: (_ORDER.index(f.verdict), f.row.table, f.row.label))
    tables: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        tables[finding.row.table].append(finding)
    counts = Counter(finding.verdict for finding in findings)
    tally = ", ".join(counted(n, v) if v in _NOUNS else f"{n} {v}" for v, n in counts.items())
    remarks = [f"{tally}."] if tally else []
    if not any(finding.change for finding in findings):
        remarks.append("Nothing could be compared.")
    facts = {
        "Regression": f"worse by over {100 * rules.time_threshold:g}% (timings) or "
        f"{100 * rules.score_threshold:g}% (other scores), with a 95% interval that excludes 0"
    }
    if counts[Verdict.INCONCLUSIVE]:
        facts["Inconclusive"] = "too noisy to tell; add seeds, or time with --revisions"
    if counts[Verdict.INCOMPARABLE]:
        facts["Incomparable"] = "measure both sides afresh, on one machine and the same data"
    summary = verdict.Verdict("Passed." if passes(findings) else "Failed.", remarks)
    return Section(title, [], summary, [_sheet(*table) for table in tables.items()], facts)


def _sheet(caption: str, findings: Sequence[Finding]) -> Sheet:
    names = ("base", "new", "change", "95% interval")
    figures = zip(*map(_figures, findings), strict=True)
    columns = [
        text_column("row", [f.row.label for f in findings]),
        text_column("metric", [f.metric.name if f.metric else NOTHING for f in findings]),
        text_column("verdict", [f.verdict for f in findings]),
        *(Column(name, list(cells)) for name, cells in zip(names, figures, strict=True)),
    ]
    if any(finding.note for finding in findings):
        columns.append(text_column("note", [finding.note for finding in findings]))
    return Sheet(caption, columns)


def _figures(finding: Finding) -> list[Cell]:
    if not (finding.values and finding.change):
        return [Cell(NOTHING)] * 4
    estimate, low, high = finding.change
    return [
        *(Cell(number(value), value) for value in finding.values),
        Cell(NOTHING if math.isnan(estimate) else f"{estimate:+z.1%}", estimate),
        Cell("too few samples" if math.isnan(low) else f"{low:+z.1%} to {high:+z.1%}", low),
    ]
