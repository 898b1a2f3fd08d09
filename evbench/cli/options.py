"""Options that several commands share."""

from typing import Annotated

import typer

Epochs = Annotated[int | None, typer.Option(min=1, help="Epochs for every task that trains.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
