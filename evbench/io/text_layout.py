"""What the top of a text file says: its separator, any header, and where the events start."""

import csv
import re
from dataclasses import dataclass
from typing import TextIO

from evbench.columns import meaning
from evbench.errors import DataError

MAX_LINE_LENGTH = 2**16
_MAX_TITLE_LINES = 10_000
_COMMENT_MARKS = ("#", "%", "//")
_VALUE = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|true|false|nan", re.IGNORECASE)


@dataclass
class Layout:
    first_row: str
    line: int
    """The number of the first row's line, from 1."""
    separator: str
    count: int
    names: list[str] | None
    size: tuple[int, ...]


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        # A unit in brackets belongs to the name before it, as in `t [s]`.
        line = re.sub(r"\s+(?=[(\[])", "", " ".join(line.split()))
    fields = [field.strip(" '") for field in next(csv.reader([line], delimiter=separator), [])]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _separator(line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "0", line).strip()
    if mark := next((mark for mark in ";|" if mark in unquoted), None):
        return mark
    if len(re.findall(r"[^\s,]\s+[^\s,]", unquoted)) < 3 and unquoted.count(",") >= 2:
        return ","
    return "\t" if unquoted.count("\t") >= 3 else " "


def _header(line: str) -> list[str] | None:
    """The line's fields, if it names at least two of x, y, t and p."""
    line = re.sub(r"^[#%/\s]+((columns|fields|format)\s*[:=])?", "", line, flags=re.IGNORECASE)
    best, most = None, 1
    for separator in ",;\t| ":
        fields = split(line, separator)
        if (known := len({meaning(field)[0] for field in fields} - {None})) > most:
            best, most = fields, known
    return best


def read_layout(stream: TextIO) -> Layout | None:
    """Read up to and including the first row of values; None if there is none."""
    names, size, names_are_a_comment = None, (), False
    for number in range(1, _MAX_TITLE_LINES):
        text = stream.readline(MAX_LINE_LENGTH)
        if not text:
            return None
        if "\0" in text or len(text) == MAX_LINE_LENGTH:
            raise DataError(f"line {number} is not a line of UTF-8 text; save the file as UTF-8")
        line = text.rstrip("\n")
        comment = line.lstrip(' \t"').startswith(_COMMENT_MARKS)
        if not comment:
            values = line.partition("#")[0]
            separator = _separator(values)
            fields = split(values, separator)
            numbers = sum(bool(_VALUE.fullmatch(field)) for field in fields)
            if not names and not size and (pair := re.fullmatch(r"(\d{1,9})\W(\d{1,9})", line)):
                size = tuple(map(int, pair.groups()))
                continue
            # A damaged first row must fail as a row, and not pass for a title.
            if numbers >= 3 or (numbers and (names or numbers == len(fields))):
                if names and names_are_a_comment and len(names) != len(fields):
                    names = None
                return Layout(text, number, separator, len(names or fields), names, size)
        if (header := _header(line)) and not (comment and names and not names_are_a_comment):
            names, names_are_a_comment = header, comment
    raise DataError(f"the first {_MAX_TITLE_LINES:,} lines hold no row of numbers")
