"""What a caller can say about a recording that the file itself does not."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import TypedDict

from evbench.columns import NANOSECONDS, find_columns
from evbench.errors import DataError, UsageError
from evbench.limits import check_sensor

Size = tuple[int | None, int | None]

CHIPS = {
    "dvs128": (128, 128),
    "davis240": (240, 180),
    "davis346": (346, 260),
    "davis640": (640, 480),
}


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`. A format ignores those that it has no use for."""

    width: int | None
    height: int | None
    columns: str | Sequence[str] | None
    time_unit: str | None
    chip: str | None
    stream: str | None


@dataclass(slots=True)
class Options:
    """`ReadOptions`, checked."""

    width: int | None = None
    height: int | None = None
    columns: str | Sequence[str] | None = None
    time_unit: str | None = None
    chip: str | None = None
    stream: str | None = None
    stated: Size = field(default=(None, None), init=False)
    """What `size` last gave a decoder."""

    def __post_init__(self) -> None:
        for side, value in (("width", self.width), ("height", self.height)):
            if value is not None and not (isinstance(value, int | Integral) and value > 0):
                raise UsageError(f"{side} must be a positive whole number, not {value!r}")
        check_sensor(self.width or 1, self.height or 1)
        if self.time_unit is not None:
            self.time_unit = str(self.time_unit).casefold().replace("μ", "u")
            if self.time_unit not in NANOSECONDS:
                raise UsageError(f"time_unit must be s, ms, us or ns, not {self.time_unit!r}")
        if self.stream is not None:
            self.stream = str(self.stream)  # AEDAT's streams have numbers
        if self.chip is not None:
            given, self.chip = self.chip, known_chip(str(self.chip))
            if self.chip is None:
                raise UsageError(f"chip must be one of {', '.join(CHIPS)}, not {given!r}")
        if isinstance(self.columns, str):
            names = re.split(r"[,+;\s]+", self.columns.strip())
            self.columns = list(names[0]) if len(names) == 1 else names
        if self.columns is not None:
            try:
                find_columns(self.columns)
            except DataError as error:
                raise UsageError(
                    f"columns: {error}. Name the file's columns in order, as in txyp, "
                    "with _ for one to skip"
                ) from None

    def size(self, width: int | None = None, height: int | None = None) -> Size:
        """The caller's sensor size, or else the one that the file states."""
        if self.width is not None:
            width = self.width
        if self.height is not None:
            height = self.height
        check_sensor(1 if width is None else width, 1 if height is None else height)
        self.stated = width, height
        return self.stated


def known_chip(name: str) -> str | None:
    """The chip that a name such as `DAVIS240C` stands for."""
    name = name.lower().replace("tmpdiff128", "dvs128")
    return next((chip for chip in CHIPS if chip in name), None)


def option(name: str, example: str) -> str:
    """Word an option for callers from Python, a spec and the command line alike."""
    return f"{name}={example} (on the command line, --{name.replace('_', '-')} {example})"


def choose_stream(names: Collection[str], options: Options) -> str:
    """The stream asked for, the only one, or the left camera of a stereo pair."""
    if options.stream is not None:
        wanted = f"/{options.stream.strip('/')}/"
        found = [name for name in names if f"/{name.strip('/')}/" == wanted]
        found = found or [name for name in names if wanted in f"/{name}/"]
    else:
        found = [name for name in names if len(names) == 1 or "left" in name.lower()]
    if len(found) != 1:
        listed = ", ".join(sorted(names)[:10])
        raise DataError(
            f"the streams of events are {listed}. Pick one with {option('stream', 'NAME')}"
        )
    return found[0]
