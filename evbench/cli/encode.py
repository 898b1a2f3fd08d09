"""`evbench encode`: recordings to tensors on disk."""

from pathlib import Path
from typing import Annotated

import typer

from evbench.cli import reading
from evbench.console import stderr


def encode(
    source: Annotated[Path, typer.Argument(help="A recording, or a folder of them.")],
    representation: Annotated[
        str, typer.Option("--representation", "-r", help="A spec, such as voxel:bins=5.")
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A .npy file, or for a folder, a folder.")
    ],
    window_us: reading.WindowUs = None,
    window_events: reading.WindowEvents = None,
    width: reading.Width = None,
    height: reading.Height = None,
    columns: reading.Columns = None,
    time_unit: reading.TimeUnit = None,
    chip: reading.Chip = None,
    stream: reading.Stream = None,
) -> None:
    """Save a representation as float32 .npy: (C, H, W), or (N, C, H, W) in windows."""
    from evbench import spec
    from evbench.io import ReadOptions
    from evbench.io.export import Cut, export

    options = ReadOptions(
        width=width, height=height, columns=columns, time_unit=time_unit, chip=chip, stream=stream
    )
    encoder = spec.representation(representation)
    channels = len(encoder.output_channels)
    shapes = export(source, out, encoder, channels, Cut(window_us, window_events), options)
    if source.is_dir():
        sensor = "×".join(map(str, next(iter(shapes.values()))[-3:]))
        stderr.print(f"wrote {len(shapes):,} files of {sensor} tensors to {out}")
    else:
        ((target, shape),) = shapes.items()
        stderr.print(f"wrote {target}: {'×'.join(map(str, shape))}")
