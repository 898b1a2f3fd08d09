"""Flow fields in NumPy's .npy and Middlebury's .flo."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench import DataError
from evbench.limits import check_sensor

_FLO_HEADER = struct.Struct("<4sii")
# Middlebury's mark for an unknown vector is any component beyond this.
_UNKNOWN_BEYOND = 1e9


def read_flow(path: Path) -> NDArray[np.float32]:
    """float32 (2, H, W), with NaN in both components where either is unknown."""
    try:
        stored = _components_first(_flo(path) if path.suffix.lower() == ".flo" else _npy(path))
        check_sensor(stored.shape[2], stored.shape[1])
    except (OSError, ValueError) as error:
        raise DataError(f"{path}: {error}") from error
    known = (np.abs(stored, dtype=np.float64) <= _UNKNOWN_BEYOND).all(0)
    return np.ascontiguousarray(np.where(known, stored, np.nan), np.float32)


def _npy(path: Path) -> NDArray[Any]:
    try:
        stored: NDArray[Any] = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise ValueError(f"it is damaged, or not one plain NumPy array ({error})") from error
    if stored.dtype.kind not in "fi":
        raise ValueError(f"flow must be signed numbers of pixels, not {stored.dtype}")
    return stored


def _flo(path: Path) -> NDArray[Any]:
    with path.open("rb") as stream:
        header = stream.read(_FLO_HEADER.size)
    magic, width, height = _FLO_HEADER.unpack(header.ljust(_FLO_HEADER.size))
    if magic != b"PIEH":
        raise ValueError("it does not start as a .flo file does")
    check_sensor(width, height)
    size, expected = path.stat().st_size, _FLO_HEADER.size + 8 * width * height
    if size != expected:
        raise ValueError(f"it has {size:,} bytes, but flow of {width}×{height} takes {expected:,}")
    return np.memmap(path, "<f4", "r", _FLO_HEADER.size, (height, width, 2))


def _components_first(stored: NDArray[Any]) -> NDArray[Any]:
    field = stored[0] if stored.ndim == 4 and len(stored) == 1 else stored
    if field.ndim != 3 or (field.shape[0] == 2) == (field.shape[2] == 2):
        raise ValueError(
            f"flow of shape {stored.shape} is not clearly (2, height, width) or (height, width, 2)"
        )
    return field if field.shape[0] == 2 else field.transpose(2, 0, 1)
