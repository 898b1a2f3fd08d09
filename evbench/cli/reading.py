"""The options of every command that reads a recording. They are those of `evbench.read`."""

from typing import Annotated

import typer


def _option(text: str, metavar: str) -> object:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Reading", show_default=False)


Width = Annotated[int | None, _option("Sensor width, if not the file's own.", "PIXELS")]
Height = Annotated[int | None, _option("Sensor height, if not the file's own.", "PIXELS")]
Columns = Annotated[str | None, _option("A table's columns, as in txyp; _ skips one.", "ORDER")]
TimeUnit = Annotated[str | None, _option("The unit of a table's times.", "s|ms|us|ns")]
Chip = Annotated[str | None, _option("An AEDAT 2 file's camera, such as dvs128.", "NAME")]
Stream = Annotated[str | None, _option("The topic or group, if there are several.", "NAME")]
WindowUs = Annotated[int | None, _option("Cut into windows of this many microseconds.", "N")]
WindowEvents = Annotated[int | None, _option("Cut into windows of this many events.", "N")]
