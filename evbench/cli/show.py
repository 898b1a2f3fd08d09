"""`evbench show`: a picture of representations of a recording."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evbench.cli import reading
from evbench.console import stderr
from evbench.errors import LimitError, UsageError
from evbench.files import write_atomically
from evbench.limits import MAX_PICTURE_CHANNELS

if TYPE_CHECKING:
    from evbench.events import Events

_SMALLEST_TILE, _LARGEST_TILE = 256, 640


def show(
    file: Annotated[Path, typer.Argument(help="A recording.")],
    representation: Annotated[
        list[str], typer.Option("--representation", "-r", help="A spec or a grid. It repeats.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="A .png file.")],
    window: Annotated[
        int | None,
        typer.Option(min=0, help="Which window to draw, counted from 0.", show_default="0"),
    ] = None,
    window_us: reading.WindowUs = None,
    window_events: reading.WindowEvents = None,
    width: reading.Width = None,
    height: reading.Height = None,
    columns: reading.Columns = None,
    time_unit: reading.TimeUnit = None,
    chip: reading.Chip = None,
    stream: reading.Stream = None,
) -> None:
    """Draw every channel of representations of a recording, or of one window of it."""
    from evbench import spec
    from evbench.contracts.representation import Representation
    from evbench.io import ReadOptions, read, read_windows
    from evbench.pictures import channel_picture, stack_pictures

    if out.suffix.lower() != ".png" or out.is_dir():
        raise UsageError(f"{out}: give -o the name of a .png file")
    choices = [choice for text in representation for choice in spec.expand(Representation, text)]
    if (channels := sum(len(c.plugin.output_channels) for c in choices)) > MAX_PICTURE_CHANNELS:
        raise LimitError(
            f"{channels:,} channels are past the limit of {MAX_PICTURE_CHANNELS} for one picture; "
            "draw fewer representations, or pick some with channels=a+b"
        )
    options = ReadOptions(
        width=width, height=height, columns=columns, time_unit=time_unit, chip=chip, stream=stream
    )
    if window_us is not None or window_events is not None:
        windows = read_windows(file, us=window_us, count=window_events, **options)
        events = _nth(windows, window or 0, file)
    elif window is None:
        events = read(file, **options)
    else:
        raise UsageError("--window needs a window length: give --window-us or --window-events")
    side = min(max(events.width, events.height, _SMALLEST_TILE), _LARGEST_TILE)
    pictures = [
        channel_picture(
            choice.plugin(events),
            choice.plugin.output_channels,
            side=side,
            max_bytes=None,
            title=f"{choice.label} ({len(events):,} events in {events.duration / 1000:,g} ms)",
        )
        for choice in choices
    ]
    write_atomically(out, stack_pictures(pictures))
    stderr.print(f"wrote {out}")


def _nth(windows: Iterable[Events], wanted: int, file: Path) -> Events:
    last = 0
    for last, events in enumerate(windows):
        if last == wanted:
            return events
    raise UsageError(f"{file} has no window {wanted}; its windows are 0 to {last}")
