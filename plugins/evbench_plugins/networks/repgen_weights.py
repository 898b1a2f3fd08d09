"""RepGen's weight files: evbench's safetensors, and the authors' PyTorch checkpoint."""

import re
from dataclasses import replace
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from evbench import DataError
from evbench.files import write_atomically
from evbench_plugins.networks.repgen import RepGen
from evbench_plugins.networks.repgen_description import describe, is_authors

# From the keys of the authors' checkpoint to ours, applied in order.
_RENAMES = (
    (r"double_conv\.0", "0.conv"),
    (r"double_conv\.1", "0.norm"),
    (r"double_conv\.3", "1.conv"),
    (r"double_conv\.4", "1.norm"),
    (r"double_conv\.6", "2"),
    (r"mbd\.mbconv_(\d+)\.mbconv", r"\1.layers"),
    (r"convna\.0", "conv"),
    (r"convna\.1", "norm"),
    (r"excitation\.0", "squeeze"),
    (r"excitation\.2", "excite"),
    (r"^inc", "encoder.stem"),
    (r"^downs", "encoder.stages"),
    (r"^ups", "integral_decoder.stages"),
    (r"^c_ups", "threshold_decoder.stages"),
    (r"^out_clean_ie", "integral_head"),
    (r"^c_out\.matrix_c_conv", "threshold_head"),
    (r"^ce_to_f1\.", ""),
)


def save(repgen: RepGen, command: str, path: Path) -> None:
    weights = {name: value.cpu().half().contiguous() for name, value in repgen.state_dict().items()}
    metadata = replace(repgen.description, command=command).metadata()
    write_atomically(path, safetensors.torch.save(weights, metadata))


def load(path: Path) -> RepGen:
    repgen = RepGen(describe(path))
    weights = _read_authors(path) if is_authors(path) else safetensors.torch.load_file(path)
    _check_fit(path, weights, repgen.state_dict())
    repgen.load_state_dict(weights)
    return repgen


def _read_authors(path: Path) -> dict[str, Tensor]:
    try:
        checkpoint = dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:
        # torch's own message advises running the pickle anyway, so it is not passed on.
        raise DataError(
            f"{path} is damaged, or holds more than plain tensors, and no pickled code is ever run"
        ) from error
    weights = {}
    for key, value in checkpoint.items():
        for theirs, ours in _RENAMES:
            key = re.sub(theirs, ours, str(key))
        weights[key] = value
    return weights


def _check_fit(path: Path, weights: dict[str, Tensor], expected: dict[str, Tensor]) -> None:
    if strangers := sorted(weights.keys() ^ expected.keys()):
        raise DataError(
            f"{path} is not a file of RepGen weights: {len(strangers)} tensors are missing or "
            f"unexpected, such as {strangers[0]}"
        )
    for name, value in weights.items():
        if not isinstance(value, Tensor) or value.shape != expected[name].shape:
            raise DataError(f"{path}: {name} does not have the shape {tuple(expected[name].shape)}")
        if not value.isfinite().all():
            raise DataError(f"{path} is damaged: {name} holds NaN or infinite values")
