"""Matches the two sides' rows and gives each a verdict."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from evbench.compare.changes import Change, Measurement, Scores
from evbench.compare.rows import Row
from evbench.contracts.task import Metric
from evbench.errors import UsageError, suggest
from evbench.report.tables import direction


class Verdict(StrEnum):
    REGRESSION = "regression"
    FAILED = "failed"
    MISSING = "missing"
    INCOMPARABLE = "incomparable"
    INCONCLUSIVE = "inconclusive"
    IMPROVEMENT = "improvement"
    UNCHANGED = "unchanged"
    ADDED = "added"


_BLOCKING = {Verdict.REGRESSION, Verdict.FAILED, Verdict.MISSING, Verdict.INCOMPARABLE}
_COLLAPSE = "every seed is worse than the base's spread allows"


@dataclass(frozen=True)
class Rules:
    time_threshold: float
    """The share by which a timing must worsen."""
    score_threshold: float
    """The share of its base value by which any other score must worsen."""
    metrics: Collection[str] = ()
    """The only ones to compare; all, if empty."""

    def covers(self, metric: str) -> bool:
        return not self.metrics or metric.partition(" on ")[0] in self.metrics

    def check(self, measured: Iterable[str]) -> None:
        """A misspelt metric would go unchecked while the others pass."""
        known = set(measured)
        for name in self.metrics:
            if known and name not in known:
                raise UsageError(f"no row measures {name!r}. {suggest(name, known)}")


@dataclass(frozen=True)
class Finding:
    row: Row
    verdict: Verdict
    note: str = ""
    metric: Metric | None = None
    values: tuple[float, float] | None = None
    """Base and new."""
    change: Change | None = None


def passes(findings: Sequence[Finding]) -> bool:
    """Whether something was compared, and nothing stands in the way."""
    return any(f.change for f in findings) and not any(f.verdict in _BLOCKING for f in findings)


def compare(base: Sequence[Row], new: Sequence[Row], rules: Rules) -> list[Finding]:
    base, new = (_covered(side, rules) for side in (base, new))
    findings: list[Finding] = []
    for olds, news in matches(base, new):
        # A reused folder still holds the row that a change of defaults or weights has replaced.
        olds = olds or [row for row in base if {*row.identities} & {*news[-1].identities}]
        if not news:
            findings.append(Finding(olds[-1], Verdict.MISSING, "only the base has it"))
        elif not olds:
            failure = news[-1].failure
            findings.append(
                Finding(news[-1], Verdict.FAILED if failure else Verdict.ADDED, failure)
            )
        elif any(len({row.identities[0] for row in side}) > 1 for side in (olds, news)):
            note = "several rows have this spec; rename their files, or run into an empty folder"
            findings.append(Finding(news[-1], Verdict.INCOMPARABLE, note))
        else:
            # A folder may hold one row from several machines, or from several states of the data.
            alike = {
                tuple(old.conditions.items()): (old, row)
                for old in olds
                for row in news
                if old.conditions == row.conditions
            }
            if tuple(news[-1].conditions.items()) not in alike:
                alike[()] = olds[-1], news[-1]
            for old, row in alike.values():
                findings += _judge_row(old, row, rules)
    return findings


def _covered(rows: Sequence[Row], rules: Rules) -> list[Row]:
    """The rows with a metric to compare. Exact counts are the same on any hardware."""

    def portable(row: Row) -> Row:
        compared = [m for metric, m in row.measurements.items() if rules.covers(metric.name)]
        if compared and all(isinstance(m, Scores) and m.exact for m in compared):
            conditions = {k: v for k, v in row.conditions.items() if k != "hardware"}
            return replace(row, conditions=conditions)
        return row

    return [portable(row) for row in rows if any(map(rules.covers, row.metrics))]


def matches(base: Sequence[Row], new: Sequence[Row]) -> Iterator[tuple[list[Row], list[Row]]]:
    """The rows of each side that share an identity. A looser one serves only the leftovers."""
    strictness = max((len(row.identities) for row in (*base, *new)), default=0)
    for level in range(strictness):
        groups: dict[Hashable, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
        for side, rows in enumerate((base, new)):
            for row in rows:
                groups[row.identities[level]][side].append(row)
        yield from (group for group in groups.values() if all(group) or level == strictness - 1)
        base = [row for olds, news in groups.values() if not news for row in olds]
        new = [row for olds, news in groups.values() if not olds for row in news]


def _judge_row(old: Row, new: Row, rules: Rules) -> Iterator[Finding]:
    if new.failure or old.failure:
        yield Finding(new, Verdict.FAILED, new.failure or f"in the base: {old.failure}")
    elif old.conditions != new.conditions:
        differences = (
            f"other {name}: {before}, then {new.conditions.get(name)}"
            for name, before in old.conditions.items()
            if before != new.conditions.get(name)
        )
        yield Finding(new, Verdict.INCOMPARABLE, "; ".join(differences))
    else:
        note = "its defaults or files differ" if old.identities[0] != new.identities[0] else ""
        for metric, before in old.measurements.items():
            if not rules.covers(metric.name):
                continue
            after = new.measurements.get(metric)
            if after is None or type(after) is not type(before):
                yield Finding(new, Verdict.MISSING, "only the base has it", metric)
            else:
                change, verdict = judge(before, after, metric, rules)
                collapsed = verdict == Verdict.REGRESSION and change.low <= 0 <= change.high
                notes = "; ".join(filter(None, [note, _COLLAPSE if collapsed else ""]))
                yield Finding(new, verdict, notes, metric, (before.value, after.value), change)


def judge(
    before: Measurement, after: Measurement, metric: Metric, rules: Rules
) -> tuple[Change, Verdict]:
    """A move must pass the threshold, and its interval must exclude no change at all.

    A smaller move is unchanged if the interval also rules out twice the threshold. A collapse of
    every seed is a regression whatever the interval.
    """
    change = after.change_from(before, direction(metric))  # type: ignore[arg-type]
    if isinstance(before, Scores):
        threshold, moves = rules.score_threshold, list(change)
    else:
        # In logs, so that a rate and a duration have the same threshold.
        threshold, moves = math.log1p(rules.time_threshold), list(map(math.log1p, change))
    estimate, low, high = moves
    if abs(estimate) > threshold and (low > 0 or high < 0):
        better = estimate * direction(metric) > 0
        return change, Verdict.IMPROVEMENT if better else Verdict.REGRESSION
    if abs(estimate) <= threshold and low >= -2 * threshold and high <= 2 * threshold:
        return change, Verdict.UNCHANGED
    if (
        isinstance(before, Scores)
        and isinstance(after, Scores)
        and after.collapsed_from(before, direction(metric), threshold)
    ):
        return change, Verdict.REGRESSION
    return change, Verdict.INCONCLUSIVE
