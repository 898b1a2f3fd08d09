"""Lines of numbers to arrays, with whole parts kept exact so that no clock loses a digit."""

import numpy as np
from numpy.typing import NDArray

from evbench.kernels import kernel

BAD_VALUE, BAD_COUNT = 1, 2

_NEWLINE, _SPACE, _TAB, _QUOTE, _APOSTROPHE = b"\n \t\"'"
_PLUS, _MINUS, _POINT, _COMMA, _ZERO, _NINE, _E = b"+-.,09e"
_HASH, _PERCENT, _SLASH = b"#%/"
_LOWER_CASE = 0x20
_POWERS = 10 ** np.arange(19, dtype=np.int64)
_ROOM_FOR_A_DIGIT = (2**63 - 10) // 10
_TRUE, _FALSE, _ON, _OFF = (int.from_bytes(word) for word in (b"true", b"false", b"on", b"off"))

Bytes = NDArray[np.uint8]


@kernel
def _word(text: Bytes, at: int) -> tuple[int, int, bool]:
    """A polarity in words: where it ends, its value, and whether it is one."""
    letters, start = 0, at
    while ord("a") <= text[at] | _LOWER_CASE <= ord("z") and at < start + 6:
        letters = letters << 8 | int(text[at] | _LOWER_CASE)
        at += 1
    on = letters in (_TRUE, _ON)
    return at, int(on), on or letters in (_FALSE, _OFF)


@kernel
def _scale(digits: int, exponent: int) -> tuple[int, float, bool]:
    """digits × 10^exponent as a whole part and a fraction, and whether it fits."""
    if exponent < -18:
        return 0, digits * 10.0**exponent, True
    if exponent < 0:
        whole, rest = divmod(digits, _POWERS[-exponent])
        return whole, rest / _POWERS[-exponent], True
    if exponent > 18 or digits > (2**63 - 1) // _POWERS[exponent]:
        return 0, 0.0, False
    return digits * _POWERS[exponent], 0.0, True


@kernel
def scan(
    text: Bytes,
    separator: int,
    slots: NDArray[np.int64],
    wholes: NDArray[np.int64],
    fractions: NDArray[np.float64],
) -> tuple[int, int, int, int]:
    """Parse `text`, which ends in a newline. Field i goes to row `slots[i]`, or nowhere if -1.

    Returns the rows and lines done, then any fault and the field that has it.
    """
    at = rows = lines = 0
    spaced = separator == _SPACE
    while at < len(text):
        field = filled = 0
        missing = -1
        while True:
            while text[at] == _SPACE or (text[at] == _TAB and separator != _TAB):
                at += 1
            quote = text[at] if text[at] == _QUOTE or text[at] == _APOSTROPHE else 0
            at += quote != 0
            first = text[at]
            if field == 0 and (
                first in (_HASH, _PERCENT) or (first == _SLASH and text[at + 1] == _SLASH)
            ):
                break
            slot = slots[field] if field < len(slots) else -1
            if first == _NEWLINE or first == (quote or separator):
                missing = field if slot >= 0 and missing < 0 else missing
            elif field >= len(slots):
                if first == _HASH:
                    break
                return rows, lines, BAD_COUNT, field
            elif slot < 0:
                while text[at] != _NEWLINE and text[at] != (quote or separator):
                    if spaced and not quote and text[at] == _TAB:
                        break
                    at += 1
            else:
                at += first in (_MINUS, _PLUS)
                digits = exponent = 0
                valid = pointed = False
                while True:
                    char = text[at]
                    if _ZERO <= char <= _NINE:
                        valid = True
                        if digits <= _ROOM_FOR_A_DIGIT:
                            digits = digits * 10 + (char - _ZERO)
                            exponent -= pointed
                        else:
                            exponent += not pointed
                    elif not pointed and (
                        char == _POINT or (char == _COMMA and (quote or separator != _COMMA))
                    ):
                        pointed = True
                    else:
                        break
                    at += 1
                if not valid:
                    if text[at] == first:
                        at, digits, valid = _word(text, at)
                elif char | _LOWER_CASE == _E:
                    sign = -1 if text[at + 1] == _MINUS else 1
                    at += 2 if text[at + 1] == _MINUS or text[at + 1] == _PLUS else 1
                    power, valid = 0, False
                    while _ZERO <= text[at] <= _NINE and power < 1000:
                        power, valid = power * 10 + (text[at] - _ZERO), True
                        at += 1
                    exponent += sign * power
                fraction = 0.0
                if exponent and valid:
                    digits, fraction, valid = _scale(digits, exponent)
                if not valid:
                    return rows, lines, BAD_VALUE, field
                wholes[slot, rows] = -digits if first == _MINUS else digits
                fractions[slot, rows] = -fraction if first == _MINUS else fraction
                filled += 1
            if quote:
                if text[at] != quote:
                    return rows, lines, BAD_VALUE, field
                at += 1
            value_end = at
            while text[at] == _SPACE or (text[at] == _TAB and separator != _TAB):
                at += 1
            if text[at] == _NEWLINE or text[at] == _HASH:
                break
            if text[at] == separator:
                at += 1
            elif not spaced or at == value_end:
                return rows, lines, BAD_VALUE, field
            field += 1
        if filled == len(wholes) and field >= len(slots) - 1:
            rows += 1
        elif filled:
            return rows, lines, BAD_VALUE if missing >= 0 else BAD_COUNT, max(missing, 0)
        while text[at] != _NEWLINE:
            at += 1
        at += 1
        lines += 1
    return rows, lines, 0, 0
