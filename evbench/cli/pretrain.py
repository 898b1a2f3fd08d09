"""`evbench pretrain`."""

from pathlib import Path
from typing import Annotated

import typer

from evbench.cli.options import Device, Epochs
from evbench.console import stderr, stdout


def pretrain(
    dataset: Annotated[
        str, typer.Option("-d", "--dataset", help="A dataset of frames and events.")
    ],
    output: Annotated[Path, typer.Option("-o", "--output", help="The .safetensors to write.")],
    task: Annotated[
        str | None, typer.Option("-t", "--task", help="The dataset's own task, with parameters.")
    ] = None,
    epochs: Epochs = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: Device = "auto",
) -> None:
    """Train a learned representation's weights without labels. The same command resumes."""
    import pandas as pd

    from evbench.runner import pretraining

    outcome = pretraining.pretrain(dataset, output, task, epochs, seed, device)
    curve = pd.DataFrame(outcome.curve).astype({"epoch": int})
    stdout.print(curve.to_string(index=False), soft_wrap=True)
    stderr.print(f"Weights: {output}")
