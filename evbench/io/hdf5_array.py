"""The other arrays of an HDF5 file, such as ground truth and calibration."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError
from evbench.io.failures import check_block, check_file, naming, parsing
from evbench.io.formats import StrPath
from evbench.io.hdf5 import _check_array


class Hdf5Array:
    """A named array of numbers, read on demand. It can be pickled, and used after a fork."""

    def __init__(self, path: StrPath, name: str) -> None:
        self.path, self.name = os.fspath(path), name
        self._open: tuple[int, Any] | None = None
        with naming(self.path), parsing(self.path, "HDF5"):
            check_file(self.path)
            self.shape: tuple[int, ...] = self._array().shape
        self._open = None

    def _array(self) -> Any:
        import h5py

        if self._open is None or self._open[0] != os.getpid():
            file = h5py.File(self.path, "r", locking=False)
            # Unlike indexing, this follows no link to another file.
            array = file.visititems(lambda name, item: item if name == self.name else None)
            if not isinstance(array, h5py.Dataset) or array.dtype.kind not in "iuf":
                raise DataError(f"it holds no array of numbers called {self.name}")
            _check_array(self.name, array)
            self._open = os.getpid(), array
        return self._open[1]

    def read(self, index: int | None = None) -> NDArray[Any]:
        """All of it, or one item along its first axis."""
        with naming(self.path), parsing(self.path, "HDF5"):
            array = self._array()
            check_block(array.nbytes // (1 if index is None else len(array)), self.name)
            return np.asarray(array[() if index is None else index])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_open": None}
