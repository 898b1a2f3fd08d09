"""Tables for the terminal. Nothing is ever cut short: a wide table continues below."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from evbench.report.sections import NO_RESULTS, Section
from evbench.report.sheets import Column, Sheet
from evbench.report.text import plain

_GUTTER = "  "
_PLACES = {0: "", 1: "bold", 2: "underline"}


def lines(sections: Sequence[Section], width: int | None = None) -> Iterator[Text]:
    """Without a width, as for a pipe or a file, each row and paragraph is one line."""
    if not sections:
        yield Text(NO_RESULTS)
    for section in sections:
        yield from _paragraph(section.marked_title, width, "bold cyan")
        yield from _paragraph(section.summary, width)
        for sheet in section.sheets:
            yield Text()
            yield from _paragraph(sheet.caption, width, "italic")
            yield from _grid(sheet, width)
        yield Text()
        for name, fact in section.facts.items():
            style = "red" if name == "Failed" else "dim"
            yield from _paragraph(f"{name}: {fact}", width, style, indent=_GUTTER)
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


def _grid(sheet: Sheet, width: int | None) -> Iterator[Text]:
    names, *others = map(_padded, sheet.columns)
    blocks = [[names]]
    for column in others:
        needed = sum(cell_len(c[0][0]) + len(_GUTTER) for c in blocks[-1]) + cell_len(column[0][0])
        if width and needed > width and len(blocks[-1]) > 1:
            blocks.append([names])
        blocks[-1].append(column)
    for block in blocks:
        if block is not blocks[0]:
            yield Text()
        for index, cells in enumerate(zip(*block, strict=True)):
            is_floor = sheet.has_floor and index == len(names) - 1
            line = Text(style="dim" if is_floor else "")
            for text, style in cells:
                start = len(line) + len(text) - len(text.lstrip())
                line.append(text + _GUTTER)
                line.stylize(style, start, start + len(text.strip()))
            line.rstrip()
            yield line


def _padded(column: Column) -> list[tuple[str, str]]:
    """The heading, a rule and the cells at one width, each with its style."""
    spreads = [f" ± {cell.spread}" if cell.spread else "" for cell in column.cells]
    room = max(map(len, spreads))
    texts = [plain(column.title)]
    texts += [plain(c.text) + s.ljust(room) for c, s in zip(column.cells, spreads, strict=True)]
    width = max(map(cell_len, texts))
    texts.insert(1, "─" * width)
    styles = ["bold", "dim", *(_PLACES[cell.place] for cell in column.cells)]
    fills = [" " * (width - cell_len(text)) for text in texts]
    return [
        (fill + text if column.numeric else text + fill, style)
        for text, fill, style in zip(texts, fills, styles, strict=True)
    ]
