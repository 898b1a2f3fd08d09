"""Tables in GitHub's Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evbench.report.sections import NO_RESULTS, Section
from evbench.report.sheets import Cell, Sheet
from evbench.report.text import plain

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_MARKUP = re.compile(
    r"""[&<>\\`*\[\]|~$#@]
    | (?<![^\W_])_ | _(?![^\W_])    # inside a word an underscore is plain
    | :(?=//|[\w+-]+:) | (?<=www)\. # links and emoji codes
    | ^[-+] | (?<=\d)[.)](?=\ )     # list items""",
    re.VERBOSE,
)


def escape(text: str) -> str:
    return _MARKUP.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), plain(text).strip())


def write(sections: Sequence[Section]) -> str:
    blocks = [block for section in sections for block in _blocks(section)]
    return "\n\n".join(blocks or [NO_RESULTS]) + "\n"


def _blocks(section: Section) -> Iterator[str]:
    yield f"## {escape(section.marked_title)}"
    remarks = map(escape, section.verdict.remarks)
    yield " ".join([f"**{escape(section.verdict.headline)}**", *remarks])
    for sheet in section.sheets:
        if sheet.caption:
            yield f"### {escape(sheet.caption)}"
        yield _grid(sheet)
    yield "\n".join(f"- {name}: {escape(fact)}" for name, fact in section.facts.items())


def _grid(sheet: Sheet) -> str:
    rows: list[Iterable[str]] = [
        (escape(column.title) for column in sheet.columns),
        ("---:" if column.numeric else ":---" for column in sheet.columns),
        *(map(_cell, line) for line in sheet.lines),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: Cell) -> str:
    text = escape(cell.text) if cell.value is None else cell.text
    return (f"**{text}**" if cell.place == 1 else text) + (cell.spread and f" ± {cell.spread}")
