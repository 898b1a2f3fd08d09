"""Tables for LaTeX. They need only booktabs, and compile with pdfLaTeX whatever the names hold."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from evbench.report.sections import NO_RESULTS, Section
from evbench.report.sheets import Cell, Column, Sheet
from evbench.report.text import plain

# About what fits across an article's text block in \small.
_CHARACTERS_A_LINE = 80
_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After \\ or a rule, these would be read as its arguments.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "’": "'",
    "±": r"$\pm$",
    "×": r"$\times$",
    "°": r"$^\circ$",
    "→": r"$\rightarrow$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "µ": r"$\mu$",
    "λ": r"$\lambda$",
    "Δ": r"$\Delta$",
    **{c: f"$\\{unicodedata.name(c).split()[-1].lower()}$" for c in "αβγδεζηθικμνξπρστυφχψω"},
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_SPECIAL = re.compile(r"[^A-Za-z0-9 .,:;=+/()'!?@-]|-(?=-)")


def escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _spelled(match[0]), unicodedata.normalize("NFC", plain(text)))


def _spelled(character: str) -> str:
    if character == "-":
        return "-{}"
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def write(sections: Sequence[Section]) -> str:
    floats = ["\n".join(_float(section, sheet)) for section in sections for sheet in section.sheets]
    return "\n\n".join([r"% Needs \usepackage{booktabs}.", *(floats or [f"% {NO_RESULTS}"])]) + "\n"


def _float(section: Section, sheet: Sheet) -> Iterator[str]:
    is_main = sheet is section.sheets[0]
    caption = f"{section.marked_title}. " + (section.summary if is_main else f"{sheet.caption}.")
    if any(cell.place for column in sheet.columns for cell in column.cells):
        caption += " The best mean is bold and the second underlined."
    yield from (
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        f"\\caption{{{escape(caption)}}}",
    )
    for columns in sheet.blocks(_CHARACTERS_A_LINE):
        yield r"\medskip"
        yield from _tabular(columns, sheet.has_floor)
    facts = section.facts if is_main else section.citation
    if facts:
        notes = " ".join(escape(f"{name}: {fact.rstrip('.')}.") for name, fact in facts.items())
        yield f"\\smallskip\\parbox{{\\linewidth}}{{\\footnotesize\\raggedright {notes}}}"
    yield r"\end{table}"


def _tabular(columns: Sequence[Column], has_floor: bool) -> Iterator[str]:
    rows = [" & ".join(map(_cell, line)) for line in zip(*(c.cells for c in columns), strict=True)]
    yield f"\\begin{{tabular}}{{{''.join('r' if c.numeric else 'l' for c in columns)}}}"
    yield r"\toprule"
    yield " & ".join(escape(column.title) for column in columns) + r" \\"
    for index, row in enumerate(rows):
        if index == 0 or (has_floor and index == len(rows) - 1):
            yield r"\midrule"
        # booktabs would read a leading parenthesis as an argument of the rule.
        yield ("{}" if row.startswith("(") else "") + row + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}\par")


def _cell(cell: Cell) -> str:
    text = escape(cell.text) if cell.value is None else cell.text.replace("-", "$-$")
    if cell.place:
        text = f"\\{'textbf' if cell.place == 1 else 'underline'}{{{text}}}"
    return text + (cell.spread and f" $\\pm$ {cell.spread}")
