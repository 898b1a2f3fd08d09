"""Decides which rows of a table are best, and says so in words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from evbench.contracts.task import OVERALL
from evbench.report.statistics import Values, paired_bootstrap, tukey
from evbench.report.tables import Row, Table, direction
from evbench.report.text import counted, listing, number
from evbench.runner.record import Record

Gaps = dict[Row, tuple[float, float]]


class Standing(StrEnum):
    BEST = "best"
    TIED = "tied"
    WORSE = "worse"


@dataclass(frozen=True)
class Verdict:
    headline: str
    remarks: list[str] = field(default_factory=list)
    method: str = ""
    standings: dict[Row, Standing] = field(default_factory=dict)
    """Of the rows that could be tested."""
    gaps: Gaps = field(default_factory=dict)
    """Each row's headline minus the top row's: the 95% interval over test samples."""


def judge(table: Table) -> Verdict:
    if not table.contenders:
        return Verdict("No representation has a result yet.")
    standings, method = _by_seeds(table) or _by_timings(table) or ({}, "")
    gaps = _sample_gaps(table)
    if standings:
        headline, remarks = _decided(table, standings, gaps)
    else:
        headline, remarks = _undecided(table, gaps)
    return Verdict(headline, remarks + _cautions(table), method, standings, gaps)


def _standings(rows: list[Row], worse: list[bool]) -> dict[Row, Standing]:
    top = Standing.BEST if worse.count(False) == 1 else Standing.TIED
    return {row: Standing.WORSE if behind else top for row, behind in zip(rows, worse, strict=True)}


def _by_seeds(table: Table) -> tuple[dict[Row, Standing], str] | None:
    scores = {row: row.estimates[table.headline.name, OVERALL].by_seed for row in table.contenders}
    scores = {row: by_seed for row, by_seed in scores.items() if len(by_seed) > 1}
    if len(scores) < 2:
        return None
    seeds = sorted(set().union(*scores.values()))
    values = np.array(
        [[by_seed.get(seed, np.nan) for seed in seeds] for by_seed in scores.values()]
    )
    test = tukey(direction(table.headline) * values)
    design = "with the seed as a block" if test.blocked else "unpaired, as the rows' seeds differ"
    return _standings(
        list(scores), test.worse.tolist()
    ), f"verdicts by Tukey's test at 5%, {design}"


def _by_timings(table: Table) -> tuple[dict[Row, Standing], str] | None:
    """Repeats of a timing are not independent, so they get a plain rule and not a test."""
    timings = {
        row: [value for r in row.done for value in r.outcome.timings.get(table.headline.name, [])]
        for row in table.contenders
    }
    quartiles = {
        row: np.percentile(direction(table.headline) * np.array(values), [25, 75]).tolist()
        for row, values in timings.items()
        if len(values) > 2
    }
    if len(quartiles) < 2:
        return None
    bar = next(iter(quartiles.values()))[0]
    worse = [high < bar for _, high in quartiles.values()]
    return _standings(list(quartiles), worse), "rows tie where the middle halves of timings overlap"


def _sample_gaps(table: Table) -> Gaps:
    if len(table.contenders) < 2:
        return {}
    top, *others = table.contenders
    reference = _per_sample(table, top)
    differences = {}
    for row in others:
        pairs = [
            values - reference[seed]
            for seed, values in _per_sample(table, row).items()
            if seed in reference and len(values) == len(reference[seed])
        ]
        if pairs and (mean := _mean_over_seeds(pairs)) is not None:
            differences[row] = mean
    if not differences:
        return {}
    intervals = paired_bootstrap(_padded(list(differences.values()))).tolist()
    return {row: (low, high) for row, (low, high) in zip(differences, intervals, strict=True)}


def _per_sample(table: Table, row: Row) -> dict[int, Values]:
    lists = {record.seed: record.outcome.per_sample.get(table.headline.name) for record in row.done}
    return {seed: np.array(values, dtype=float) for seed, values in lists.items() if values}


def _padded(arrays: list[Values]) -> Values:
    matrix = np.full((len(arrays), max(map(len, arrays))), np.nan)
    for line, values in zip(matrix, arrays, strict=True):
        line[: len(values)] = values
    return matrix


def _mean_over_seeds(pairs: list[Values]) -> Values | None:
    matrix = _padded(pairs)
    counts = np.isfinite(matrix).sum(axis=0)
    if np.count_nonzero(counts) < 2:
        return None
    return np.asarray(np.nansum(matrix, axis=0)[counts > 0] / counts[counts > 0])


def _scored(table: Table, row: Row) -> str:
    return f"{table.headline.name} {number(table.score(row))}"


def _decided(table: Table, standings: dict[Row, Standing], gaps: Gaps) -> tuple[str, list[str]]:
    top = [row for row, standing in standings.items() if standing != Standing.WORSE]
    behind = [row for row, standing in standings.items() if standing == Standing.WORSE]
    untested = [row for row in table.contenders if row not in standings]
    leader, names = top[0], listing([row.label for row in top])
    among = " of those tested" if len(standings) < len(table.rows) - bool(table.floor) else ""
    if len(top) == 1:
        headline = f"{leader.label} is best{among}."
        remarks = [f"With {_scored(table, leader)}, it is {_lead(table, leader, behind[0])}."]
    else:
        headline = f"{names} tie for best{among}."
        remarks = [f"{leader.label} leads with {_scored(table, leader)}, but within the noise."]
    if leader is table.contenders[0] and (doubted := _within_sample_noise(behind, gaps)):
        remarks.append(
            f"The lead over {doubted} holds across seeds, "
            "but the test set is too small to confirm it."
        )
    if untested:
        reason = "too few timings" if table.newest.timed else "one seed"
        remarks.append(f"Not tested, with {reason}: {listing([row.label for row in untested])}.")
    return headline, remarks


def _within_sample_noise(rows: Iterable[Row], gaps: Gaps) -> str:
    return listing([row.label for row in rows if row in gaps and gaps[row][0] <= 0 <= gaps[row][1]])


def _lead(table: Table, leader: Row, other: Row) -> str:
    ours, theirs = table.score(leader), table.score(other)
    if table.newest.timed and min(ours, theirs) > 0:
        return f"{max(ours / theirs, theirs / ours):.2f}× ahead of {other.label}"
    return f"{number(abs(ours - theirs), ours)} ahead of {other.label}"


def _undecided(table: Table, gaps: Gaps) -> tuple[str, list[str]]:
    top = table.contenders[0]
    if len(table.contenders) == 1:
        remark = "With one representation there is nothing to compare, so no verdict."
        return f"{top.label} has {_scored(table, top)}.", [remark]
    level = listing([r.label for r in table.contenders if table.score(r) == table.score(top)])
    extreme = "Highest" if table.headline.better == "higher" else "Lowest"
    ranking = f"{extreme} {table.headline.name}: {level}, at {number(table.score(top))}."
    if table.seeded and not table.newest.timed:
        advice = "Add seeds, as in --seeds 0,1,2,3,4."
        return "No verdict is possible with one seed.", [ranking, advice]
    behind = (row for row in table.contenders if table.score(row) != table.score(top))
    if doubted := _within_sample_noise(behind, gaps):
        return ranking, [f"The test set is too small to confirm the lead over {doubted}."]
    return ranking, []


def _cautions(table: Table) -> list[str]:
    cautions = []
    if table.floor:
        margin = table.score(table.contenders[0]) - table.score(table.floor)
        if direction(table.headline) * margin <= 0:
            cautions.append("No representation beats the floor, which ignores the events.")
    return cautions + omissions(table.records)


def omissions(records: Iterable[Record]) -> list[str]:
    count = sum(record.status != "done" for record in records)
    return [f"This leaves out {counted(count, 'failed or missing trial')}."] if count else []
