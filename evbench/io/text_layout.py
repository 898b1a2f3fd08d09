"""What the top of a text file says: its separator, any header, and where the events start."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TextIO

from evbench.columns import meaning
from evbench.errors import DataError

MAX_LINE_LENGTH = 2**16
_MAX_TITLE_LINES = 10_000
_COMMENT_MARKS = ("#", "%", "//")
_VALUE = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|true|false|nan", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|DIV/0!|[A-Z]{3,6}[!?])(?=\"?[ ,;\t]+\"?-?\d)")
_ROUNDED = re.compile(r"\b\d[.,]\d{1,5}E\+(09|1\d)")
# As in "t in ms" or "time unit: ns", but not "exposure time in ms".
_UNIT_REMARK = re.compile(
    r"(?:^|[#%/,;:.])\s*(?:t|times?|time ?stamps?)[ _]+(?:(?:are |is )?in |units?\s*[:=])\s*(\w+)",
    re.IGNORECASE,
)


@dataclass
class Layout:
    first_row: str
    line: int
    """The number of the first row's line, from 1."""
    separator: str
    count: int
    names: list[str] | None
    size: tuple[int, ...]
    unit: str | None
    """Of time, where a title or comment states it."""


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        # A unit in brackets belongs to the name before it, as in `t [s]`.
        line = re.sub(r"\s+(?=[(\[])", "", " ".join(line.split()))
    fields = [field.strip(" '") for field in next(csv.reader([line], delimiter=separator), [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _separator(line: str, of_header: str) -> str:
    """The header's if it fits, since a column of notes may hold any other."""
    if of_header != " " and len(split(line, of_header)) >= 4:
        return of_header
    unquoted = re.sub(r'"[^"]*"', "0", line).strip()
    if mark := next((mark for mark in ";|" if mark in unquoted), None):
        return mark
    if len(re.findall(r"[^\s,]\s+[^\s,]", unquoted)) < 3 and unquoted.count(",") >= 2:
        return ","
    return "\t" if unquoted.count("\t") >= 3 else " "


def _roles(names: Sequence[str]) -> int:
    return len({meaning(name)[0] for name in names} - {None})


def _header(line: str) -> tuple[list[str], str]:
    """The fields and the separator by which the line names the most of x, y, t and p."""
    # A tab with no comment mark follows a column without a name, as pandas writes its index.
    line = re.sub(r"^(?!\t+\w)[#%/\s]+([^:=,;]*[:=])?", "", line)
    readings = ((split(line, separator), separator) for separator in ",;\t| ")
    return max(readings, key=lambda reading: _roles(reading[0]))


def _fitting(names: list[str], count: int) -> list[str] | None:
    """What a comment or title says about `count` columns, if anything."""
    known = [name for name in names if meaning(name)[0]]
    if len(names) == count:
        return names
    return known if len(known) == _roles(known) == count else None


def _is_row(fields: list[str], below_header: bool) -> bool:
    """A damaged first row counts, so that it fails as a row instead of passing for a title."""
    numeric = [bool(_VALUE.fullmatch(field)) for field in fields]
    if below_header:
        return any(numeric)
    return sum(numeric) > len(fields) / 2 and (numeric[0] or sum(numeric) >= 3)


def read_layout(stream: TextIO) -> Layout | None:
    """Read up to and including the first row of values; None if there is none."""
    names: list[str] | None = None
    size: tuple[int, ...] = ()
    unit, of_header = None, " "
    certain = False  # whether `names` is a header, and not a remark that mentions some columns
    for number in range(1, _MAX_TITLE_LINES):
        text = stream.readline(MAX_LINE_LENGTH)
        if not text:
            return None
        if "\0" in text or len(text) == MAX_LINE_LENGTH:
            raise DataError(f"line {number} is not a line of UTF-8 text; save the file as UTF-8")
        line = unmask_errors(text.rstrip("\n"))
        comment = line.lstrip(' \t"').startswith(_COMMENT_MARKS)
        if not comment:
            values = line.partition("#")[0]
            separator = _separator(values, of_header)
            fields = split(values, separator)
            if (
                not names
                and not size
                and (pair := re.fullmatch(r"(\d{1,9})[ ,;\t](\d{1,9})", line))
            ):
                size = tuple(map(int, pair.groups()))
                continue
            if _is_row(fields, certain):
                if rounded := _ROUNDED.search(line):
                    raise DataError(
                        f"line {number} has {rounded[0]}, a time that a spreadsheet has rounded; "
                        "export the column as plain numbers"
                    )
                if names and (not certain or (len(fields) == 4 and names[:1] == [""])):
                    names = _fitting(names, len(fields))
                return Layout(text, number, separator, len(names or fields), names, size, unit)
        if remark := _UNIT_REMARK.search(line):
            unit = meaning(f"t {remark[1]}")[1] or unit
        header, separator = _header(line)
        # A remark does not cancel a fuller one, but any line that may be the header does.
        if not comment and _roles(header) == 4:
            names, certain, of_header = header, True, separator
        elif not certain and _roles(header) >= max(2, min(_roles(names or []), 3 + comment)):
            names = header
    raise DataError(f"the first {_MAX_TITLE_LINES:,} lines hold no row of numbers")


def unmask_errors(text: str) -> str:
    """Keep a spreadsheet's #N/A, #REF! and the like from passing for comments."""
    return _SPREADSHEET_ERROR.sub("?", text) if "#" in text else text
