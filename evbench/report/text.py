"""How numbers and users' text are written, in every format."""

import math
import re
from collections.abc import Sequence

# Control characters, line separators, lone surrogates and marks that reorder text.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_PREFIXES = [(1e12, " T"), (1e9, " G"), (1e6, " M")]


def plain(text: str) -> str:
    """Spell out characters that would steer a terminal or break a line, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def number(value: float, like: float | None = None, sign: str = "-") -> str:
    """About four digits. `like` gives a spread or a difference the precision of its mean."""
    size = abs(like or value)
    if size and not 1e-7 <= size < 1e15:
        return f"{value:{sign}.2e}"
    scale, prefix = next(((s, p) for s, p in _PREFIXES if size >= s), (1, ""))
    magnitude = math.floor(math.log10(size / scale)) if size else 0
    decimals = 2 - magnitude if magnitude < 0 else min(3, max(0, 3 - magnitude))
    return f"{value / scale:{sign}z,.{decimals}f}{prefix}"


def listing(names: Sequence[str], most: int = 4) -> str:
    """`a, b and c`, or `a, b, c and 7 others`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
