"""The geometry of charts: data goes in, and coordinates for the SVG template come out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# Narrow enough that the text stays legible on a phone.
WIDTH, HEIGHT = 380, 250
LEFT, RIGHT, TOP, BOTTOM = 56, WIDTH - 14, 14, HEIGHT - 42
_LETTER_WIDTH, _LINE_HEIGHT = 6.0, 12


class Tick(NamedTuple):
    position: float
    text: str


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    marks: Sequence[tuple[float, str]]
    pixels: tuple[float, float]

    def __call__(self, value: float) -> float:
        start, end = self.pixels
        return round(start + (value - self.low) / (self.high - self.low) * (end - start), 1)

    @property
    def ticks(self) -> list[Tick]:
        return [Tick(self(v), text) for v, text in self.marks if self.low <= v <= self.high]


class Line(NamedTuple):
    name: str
    style: str
    """The CSS classes that give it its colour and dashes."""
    points: list[tuple[float, float]]

    @property
    def path(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.points)


class Label(NamedTuple):
    x: float
    y: float
    text: str


class Dot(NamedTuple):
    name: str
    style: str
    x: float
    y: float
    low: float
    high: float
    filled: bool


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    note: str = ""
    lines: list[Line] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)


def _padded_range(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    margin = 0.06 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return low - margin, high + margin


def _round_marks(low: float, high: float, finest: float = 0) -> list[tuple[float, str]]:
    rough = max((high - low) / 6, finest)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    steps = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(index * step, f"{index * step:g}") for index in steps]


def value_axis(label: str, values: Sequence[float]) -> Axis:
    low, high = _padded_range(values)
    return Axis(label, low, high, _round_marks(low, high), (BOTTOM, TOP))


def count_axis(label: str, values: Sequence[float]) -> Axis:
    low, high = _padded_range(values)
    return Axis(label, low, high, _round_marks(low, high, finest=1), (LEFT, RIGHT))


def step_axis(label: str, names: Sequence[str]) -> Axis:
    """Evenly spaced steps, at 0, 1, 2 and so on."""
    marks = list(enumerate(names))[:: math.ceil(len(names) / 8)]
    return Axis(label, -0.25, len(names) - 0.75, marks, (LEFT, RIGHT))


def log_axis(label: str, exponents: Sequence[float]) -> Axis:
    """An axis that takes base-10 logarithms and is marked with the values themselves."""
    margin = max(0.25, 0.1 * (max(exponents) - min(exponents)))
    low, high = min(exponents) - margin, max(exponents) + margin
    factors = (1, 2, 5) if high - low < 2.5 else (1,)
    values = [f * 10.0**power for power in range(math.floor(low), math.ceil(high)) for f in factors]
    return Axis(label, low, high, [(math.log10(v), f"{v:g}") for v in values], (LEFT, RIGHT))


def place_labels(dots: Sequence[Dot]) -> list[Label]:
    """Name each dot where there is room beside it, filled ones first."""
    taken = [(dot.x - 4, dot.y - 4, dot.x + 4, dot.y + 4) for dot in dots]
    labels = []
    for dot in sorted(dots, key=lambda dot: not dot.filled):
        width = _LETTER_WIDTH * len(dot.name)
        spots = [(dot.x + dx, dot.y + dy) for dy in (-13, 2, -6) for dx in (6, -6 - width)]
        for left, top in spots:
            right, bottom = left + width, top + _LINE_HEIGHT
            inside = left >= LEFT and right <= WIDTH and top >= 0 and bottom <= BOTTOM
            if inside and not any(
                left < x1 and x0 < right and top < y1 and y0 < bottom for x0, y0, x1, y1 in taken
            ):
                taken.append((left, top, right, bottom))
                labels.append(Label(round(left, 1), round(bottom - 2, 1), dot.name))
                break
    return labels
