"""Text and CSV files: one event a line."""

import re
from collections.abc import Iterator
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError
from evbench.events import Events
from evbench.io.inference import SAMPLE_ROWS, Clock, infer_columns, stated_columns
from evbench.io.options import Options
from evbench.io.text_layout import MAX_LINE_LENGTH, Layout, read_layout, unmask_errors
from evbench.io.text_scanner import BAD_VALUE, scan

BLOCK_CHARACTERS = 2**21
_SHORTEST_ROW = len("0 0 0 0\n")
_HUGE_IN_SCIENTIFIC = re.compile(r"\de\+0*(9|1\d)\b", re.IGNORECASE)


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    # Only titles and comments hold more than ASCII, so their encoding does not matter.
    with open(path, encoding="utf-8-sig", errors="replace") as stream:
        layout = read_layout(stream)
        if layout is None:
            return
        size = options.size(*layout.size)
        positions, unit = stated_columns(layout.names, layout.count, options) or (None, None)
        slots = np.full(layout.count, -1)
        slots[positions or slice(None)] = range(4)
        order = [0, 1, 2, 3] if positions else None
        clock = Clock(options.time_unit or unit or layout.unit)
        for wholes, fractions, unfinished in _blocks(stream, layout, slots):
            order = order or infer_columns([*wholes[:, :SAMPLE_ROWS] + fractions[:, :SAMPLE_ROWS]])
            x, y, p = (
                wholes[i] + fractions[i] if fractions[i].any() else wholes[i]
                for i in (order[0], order[1], order[3])
            )
            t = clock(wholes[order[2]], fractions[order[2]])
            if clock.unit in ("us", "ns"):
                _refuse_grouped_digits(wholes[order[2]], fractions[order[2]])
            if _HUGE_IN_SCIENTIFIC.search(layout.first_row):
                _refuse_rounded_times(t)
            if unfinished and slots[-1] == order[2]:
                _refuse_cut_time(t)
            yield Events(x, y, t, p, *size)


def _refuse_grouped_digits(whole: NDArray[np.int64], fraction: NDArray[np.float64]) -> None:
    if whole.max() < 1000 and fraction.any() and np.allclose(fraction, fraction.round(3)):
        raise DataError("its times seem to have thousands separators; save them without")


def _refuse_rounded_times(t: NDArray[np.int64]) -> None:
    if len(t) >= 100 and not (t % 1_000_000).any():
        raise DataError("its times were saved with too few digits; save them as whole numbers")


def _refuse_cut_time(t: NDArray[np.int64]) -> None:
    """A time that has lost its last digits is still a number, but no longer in order."""
    if len(t) > 2 and t[-1] < t[-2] and (t[1:-1] >= t[:-2]).all():
        raise DataError("the last line has no end and goes back in time: the file is cut short")


def _blocks(
    stream: TextIO, layout: Layout, slots: NDArray[np.int64]
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.float64], bool]]:
    """The four wanted columns, as whole parts and fractions, and whether the last line is open."""
    line, text = layout.line, layout.first_row
    while text := text + stream.read(BLOCK_CHARACTERS) + (rest := stream.readline(MAX_LINE_LENGTH)):
        if len(rest) == MAX_LINE_LENGTH:
            raise DataError(f"a line after line {line:,} is over {MAX_LINE_LENGTH:,} characters")
        block = np.frombuffer((unmask_errors(text).replace("−", "-") + "\n").encode(), np.uint8)
        shape = (4, len(block) // _SHORTEST_ROW + 1)
        wholes, fractions = np.empty(shape, np.int64), np.empty(shape)
        rows, lines, fault, field = scan(block, ord(layout.separator), slots, wholes, fractions)
        if fault:
            content, *later = text.split("\n", lines + 1)[lines:]
            problem = (
                f"has no number in column {field + 1}"
                if fault == BAD_VALUE
                else f"does not have {layout.count} columns"
            )
            cut = "" if later else "; the file ends there, and may be cut short"
            raise DataError(f"line {line + lines:,}, {content[:80]!r}, {problem}{cut}")
        if rows:
            yield wholes[:, :rows], fractions[:, :rows], not text.endswith("\n")
        line, text = line + lines - 1, ""
