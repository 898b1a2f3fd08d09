"""Confusion matrices, summed over a row's seeds and laid out for the SVG template."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec

from evbench.report.tables import Row

_SHADES = 10
_MOST_WITH_FIGURES = 12
_MOST_WITH_NAMES = 26

Count = Annotated[int, msgspec.Meta(ge=0)]

log = logging.getLogger(__name__)


class _Details(msgspec.Struct):
    classes: list[str | int] = []
    confusion: list[tuple[Count, Count, Count]] = []


class Figure(NamedTuple):
    true: int
    predicted: int
    percent: int


@dataclass(frozen=True)
class Confusion:
    label: str
    size: int
    names: list[str]
    """Empty where there are too many to read."""
    shades: dict[float, str]
    """By opacity, an SVG path of unit squares."""
    figures: list[Figure]
    commonest: str


def confusion(row: Row) -> Confusion | None:
    counts: Counter[tuple[int, int]] = Counter()
    classes: list[str] = []
    for record in row.done:
        try:
            details = msgspec.convert(record.outcome.details, _Details)
        except msgspec.ValidationError as error:
            log.warning("no confusion matrix for %r: %s", row.label, error)
            return None
        classes = list(map(str, details.classes)) or classes
        for true, predicted, count in details.confusion:
            counts[true, predicted] += count
    counts = +counts
    return _laid_out(row.label, dict(enumerate(classes)), counts) if counts else None


def _laid_out(label: str, classes: dict[int, str], counts: Counter[tuple[int, int]]) -> Confusion:
    size = max(len(classes), 1 + max(map(max, counts)))
    totals: Counter[int] = Counter()
    for (true, _), count in counts.items():
        totals[true] += count
    shades: dict[float, list[str]] = defaultdict(list)
    figures = []
    for (true, predicted), count in counts.items():
        share = count / totals[true]
        shades[max(0.06, round(share * _SHADES) / _SHADES)].append(f"M{predicted} {true}h1v1h-1z")
        if size <= _MOST_WITH_FIGURES and share >= 0.005:
            figures.append(Figure(true, predicted, round(100 * share)))

    def name(index: int) -> str:
        return classes.get(index, str(index))

    mistake = next((cell for cell, _ in counts.most_common() if cell[0] != cell[1]), None)
    return Confusion(
        label,
        size,
        [name(index) for index in range(size)] if size <= _MOST_WITH_NAMES else [],
        {opacity: "".join(squares) for opacity, squares in shades.items()},
        figures,
        f"{name(mistake[0])} taken for {name(mistake[1])}" if mistake else "",
    )
