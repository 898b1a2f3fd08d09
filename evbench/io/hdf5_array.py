"""Single arrays of an HDF5 file: checking any, and reading those that are not events."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError
from evbench.io.failures import check_block, check_file, naming, optional, parsing
from evbench.io.formats import StrPath

_BLOSC = 32001


def check_array(name: str, array: Any) -> None:
    """Refuse an array whose values are in another file, or nowhere, or need a missing codec."""
    import h5py

    if array.is_virtual or array.external:
        raise DataError(f"{name} is stored in another file, which evbench does not follow")
    if "MATLAB_empty" in array.attrs:  # its values are then its dimensions
        raise DataError(f"{name} is empty")
    if array.chunks:
        check_block(math.prod(array.chunks) * array.dtype.itemsize, f"a chunk of {name}")
        chunks = math.prod(-(-a // b) for a, b in zip(array.shape, array.chunks, strict=True))
        stored = array.id.get_num_chunks() >= chunks
    else:
        stored = array.nbytes <= array.id.get_storage_size() <= array.file.id.get_filesize()
    if not stored:
        raise DataError(f"{name} claims a shape of {array.shape}, but the file does not hold it")
    settings = array.id.get_create_plist()
    for code, _, parameters, label in map(settings.get_filter, range(settings.get_nfilters())):
        # The Blosc plugin reads these without looking whether they are there.
        if code == _BLOSC and len(parameters) < 4:
            raise DataError(f"the compression settings of {name} are damaged")
        if not h5py.h5z.filter_avail(code):
            codec = f"{label.decode(errors='replace')[:30]} (filter {code})"
            optional("hdf5plugin", f"its compression, {codec},")
            if not h5py.h5z.filter_avail(code):
                raise DataError(f"{name} is compressed with {codec}, which is not installed")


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
            check_array(self.name, array)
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
