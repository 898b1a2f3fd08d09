"""Reading a recording whole, in chunks or in windows."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import pairwise
from typing import Unpack

import numpy as np

from evbench.errors import DataError, Error, LimitError
from evbench.events import Events, window_length
from evbench.io.failures import check_file, named
from evbench.io.formats import DECODERS, StrPath, suffix
from evbench.io.options import Options, ReadOptions, Size
from evbench.limits import MAX_EVENTS, MAX_UNORDERED_EVENTS

Decoder = Callable[[str, Options, bool], Iterator[Events]]


def read(
    path: StrPath,
    *,
    width: int | None = None,
    height: int | None = None,
    columns: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    chip: str | None = None,
    stream: str | None = None,
) -> Events:
    """Every event of a recording, on the file's own clock.

    `width` and `height` replace the sensor size that the file states; with neither, it is the
    smallest that holds the events. `columns` (such as "txyp") and `time_unit` (s, ms, us or ns)
    describe a table, `chip` the camera of an AEDAT 2 file, and `stream` picks a topic or group.
    They are needed only where the file leaves them open, and the error then says so.
    """
    options = Options(width, height, columns, time_unit, chip, stream)
    pieces, held = [], 0
    for piece in _decode(path, options, whole=True):
        pieces.append(piece)
        held += len(piece)
        if held > MAX_EVENTS:
            raise LimitError(
                f"{path}: over {MAX_EVENTS:,} events are too many to read whole; use windows"
            )
    return _join(pieces)


def read_chunks(path: StrPath, **options: Unpack[ReadOptions]) -> Iterator[Events]:
    """The events of `read` in consecutive, non-empty pieces of one sensor size, in bounded memory.

    The file is decoded twice. The first pass finds any damage, the sensor size and how far events
    are out of order, so that no piece is handed out and then proves wrong.
    """
    return _ordered_chunks(path, Options(**options))


def read_windows(
    path: StrPath,
    *,
    us: int | None = None,
    count: int | None = None,
    **options: Unpack[ReadOptions],
) -> Iterator[Events]:
    """The windows of `read(path).windows(us=, count=)`, in bounded memory."""
    return _windows(read_chunks(path, **options), *window_length(us, count))


def stated_size(path: StrPath, **options: Unpack[ReadOptions]) -> Size:
    """The width and height that the options or the file state; None for one that neither does."""
    checked = Options(**options)
    next(_decode(path, checked, whole=False))
    return checked.stated


def _ordered_chunks(path: StrPath, options: Options) -> Iterator[Events]:
    starts, width, height = [], 1, 1
    for chunk in _decode(path, options, whole=False):
        starts.append(chunk.start)
        width, height = max(width, chunk.width), max(height, chunk.height)
    if len(starts) == 1:
        yield chunk
        return
    # After each chunk, no event still to come is earlier than this.
    horizons = np.minimum.accumulate([np.iinfo(np.int64).max, *starts[:0:-1]])[::-1]
    options.width, options.height = width, height
    held: list[Events] = []
    for horizon, chunk in zip(horizons, _decode(path, options, whole=False), strict=False):
        merged = _join([*held, chunk])
        ready = int(np.searchsorted(merged.t, horizon, side="right"))
        if len(merged) - ready > MAX_UNORDERED_EVENTS:
            raise LimitError(
                f"{path}: the clock goes back to {horizon} µs after more than "
                f"{MAX_UNORDERED_EVENTS:,} later events; read the file whole, or split it there"
            )
        held = [merged[ready:]] if ready < len(merged) else []
        if ready:
            yield merged[:ready]


def _windows(chunks: Iterable[Events], us: int | None, count: int | None) -> Iterator[Events]:
    held: list[Events] = []
    total, opens = 0, None

    def cut() -> Iterator[Events]:
        events = _join(held)
        if us and opens is not None:
            events = events.between(opens, events.end + 1)
        return events.windows(us=us, count=count)

    for chunk in chunks:
        held.append(chunk)
        total += len(chunk)
        opens = chunk.start if opens is None else opens
        if total > MAX_EVENTS:
            raise LimitError(f"a window is past the limit of {MAX_EVENTS:,} events; shorten it")
        if (chunk.end >= opens + us) if us else (total > (count or 0)):
            # The last window may go on in the next chunk, so it is held back.
            windows = cut()
            last = next(windows)
            for window in windows:
                yield last
                last = window
            held, total, opens = [last[:]], len(last), last.start
    yield from cut()


def _join(pieces: Sequence[Events]) -> Events:
    if len(pieces) == 1:
        return pieces[0]
    if any(a.end > b.start for a, b in pairwise(pieces)):
        return Events.concatenate(pieces)
    x, y, t, p = map(np.concatenate, zip(*(piece.columns for piece in pieces), strict=True))
    width, height = max(piece.width for piece in pieces), max(piece.height for piece in pieces)
    return Events.trusted(x, y, t, p, width, height, pieces[0].start, pieces[-1].end)


def _decode(path: StrPath, options: Options, whole: bool) -> Iterator[Events]:
    """Non-empty pieces in the file's order, each sorted in itself. Errors name the file."""
    name, seen = os.fspath(path), 0
    try:
        check_file(name)
        for piece in _decoder(suffix(name))(name, options, whole):
            if len(piece):
                seen += len(piece)
                yield piece
        if not seen:
            raise DataError("the file holds no events")
    except (Error, OSError) as error:
        raise named(error, name, seen) from error


@cache
def _decoder(extension: str) -> Decoder:
    if extension not in DECODERS:
        raise DataError(f"the name does not end in a known extension: {' '.join(DECODERS)}")
    decoder: Decoder = import_module(f"evbench.io.{DECODERS[extension]}").decode
    return decoder
