"""What a file of RepGen weights says of itself. Reading it needs no torch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from safetensors import SafetensorError, safe_open

from evbench import DataError

Variant = Literal["gaps", "printed", "released"]
Triple = tuple[float, float, float]


@dataclass(frozen=True)
class InputScaling:
    """The network reads clip(gain · EvRep, ±limit) + offset, channel by channel."""

    gain: Triple = (1.0, 1.0, 1.0)
    offset: Triple = (0.0, 0.0, 0.0)
    limit: float | None = None


@dataclass(frozen=True)
class Description:
    width: Annotated[int, msgspec.Meta(ge=1, le=96)]
    variant: Variant
    input_scaling: InputScaling = field(default_factory=InputScaling)
    command: str = ""
    format: Literal[1] = 1

    def metadata(self) -> dict[str, str]:
        """One safetensors entry a field."""
        scaling = msgspec.json.encode(self.input_scaling).decode()
        return {name: str(value) for name, value in vars(self).items()} | {"input_scaling": scaling}


def is_authors(path: Path) -> bool:
    return path.suffix.lower() in (".pth", ".pt")


def describe(path: Path) -> Description:
    if is_authors(path):
        return Description(width=12, variant="released")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        scaling = msgspec.json.decode(metadata["input_scaling"])
        return msgspec.convert(metadata | {"input_scaling": scaling}, Description, strict=False)
    except SafetensorError as error:
        raise DataError(f"{path} is damaged, or is not a safetensors file: {error}") from error
    except (KeyError, msgspec.DecodeError) as error:
        raise DataError(
            f"{path} was not written by this `evbench pretrain`: bad or missing metadata {error}"
        ) from error
