"""Tables for the terminal. Nothing is ever cut short: a wide table continues below."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from evbench.report.sections import NO_RESULTS, Section
from evbench.report.sheets import GUTTER, Column
from evbench.report.text import plain
from evbench.report.verdict import Standing

_STYLES = {1: "bold", 2: "underline", Standing.BEST: "bold green", Standing.TIED: "green"}


def lines(sections: Sequence[Section], width: int | None = None) -> Iterator[Text]:
    """Without a width, as for a pipe or a file, each row and paragraph is one line."""
    if not sections:
        yield Text(NO_RESULTS)
    for section in sections:
        yield from _paragraph(section.marked_title, width, "bold cyan")
        yield from _paragraph(section.summary, width)
        for sheet in section.sheets:
            for columns in sheet.blocks(width):
                yield Text()
                yield from _paragraph(sheet.caption, width, "italic")
                yield from _grid(columns, sheet.has_floor)
        yield Text()
        for name, fact in section.facts.items():
            style = "red" if name == "Failed" else "dim"
            yield from _paragraph(f"{name}: {fact}", width, style, indent=GUTTER)
        yield Text()


def write(sections: Sequence[Section]) -> str:
    return "".join(f"{line.plain}\n" for line in lines(sections))


def _paragraph(text: str, width: int | None, style: str = "", indent: str = "") -> list[Text]:
    text = plain(text)
    parts = [text] if text else []
    if width:
        parts = textwrap.wrap(
            text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
    return [Text(part, style) for part in parts]


def _grid(columns: Sequence[Column], has_floor: bool) -> Iterator[Text]:
    rows = list(zip(*map(_padded, columns), strict=True))
    for cells in rows:
        line = Text(style="dim" if has_floor and cells is rows[-1] else "")
        for text, style in cells:
            start = len(line) + len(text) - len(text.lstrip())
            line.append(text + GUTTER)
            if style:
                line.stylize(style, start, start + len(text.strip()))
        line.rstrip()
        yield line


def _padded(column: Column) -> Iterator[tuple[str, str]]:
    """The heading, a rule and the cells at one width, each with its style."""
    entries = [(plain(column.title), "bold"), ("─" * column.width, "dim")]
    for cell in column.cells:
        spread = (cell.spread and f" ± {cell.spread}").ljust(column.spread_width)
        entries.append((plain(cell.text) + spread, _STYLES.get(cell.place or cell.tag, "")))
    for text, style in entries:
        fill = " " * (column.width - cell_len(text))
        yield fill + text if column.numeric else text + fill, style
