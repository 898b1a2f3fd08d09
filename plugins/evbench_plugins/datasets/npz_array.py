"""One array of a large .npz file, which NumPy itself can only load whole."""

import math
import shutil
import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from evbench import DataError
from evbench.data import content_digests
from evbench.files import atomic, cache_folder, digest
from evbench.limits import MAX_ARCHIVE_RATIO, MAX_BLOCK_BYTES

# A zip member's own header, which ends in the lengths of the two fields before its content.
_LOCAL_HEADER = struct.Struct("<26xHH")
_DAMAGE = (
    OSError,
    ValueError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
)


class NpzArray:
    """It holds no file open. A compressed array is expanded once, into the cache."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = str(path), name
        try:
            self._file, start, size = _locate(path, name)
            with self._file.open("rb") as stream:
                stream.seek(start)
                short = npy.read_magic(stream) == (1, 0)
                header = npy.read_array_header_1_0 if short else npy.read_array_header_2_0
                self.shape, self._fortran, self._dtype = header(stream)
                self._start = stream.tell()
            if self._dtype.kind not in "iuf":
                raise ValueError(f"it holds {self._dtype}, not numbers")
            if self._start - start + math.prod(self.shape) * self._dtype.itemsize != size:
                raise ValueError(f"it claims a shape of {self.shape} but has {size:,} bytes")
            self._map()
        except _DAMAGE as error:
            raise DataError(f"{path}: its array {name} cannot be read: {error}") from error

    def _map(self) -> NDArray[Any]:
        return np.memmap(
            self._file, self._dtype, "r", self._start, self.shape, "F" if self._fortran else "C"
        )

    def read(self, index: int | None = None) -> NDArray[Any]:
        """All of it, or one item along its first axis."""
        return np.array(self._map()[() if index is None else index])


def _locate(path: Path, name: str) -> tuple[Path, int, int]:
    """The file that holds the array uncompressed, and the array's place and size there."""
    with zipfile.ZipFile(path) as archive:
        if f"{name}.npy" not in archive.namelist():
            raise ValueError("the file has no array of that name")
        member = archive.getinfo(f"{name}.npy")
        if member.compress_type == zipfile.ZIP_STORED:
            with path.open("rb") as stream:
                stream.seek(member.header_offset)
                fields = sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size)))
                return path, stream.tell() + fields, member.file_size
        limit = max(path.stat().st_size * MAX_ARCHIVE_RATIO, MAX_BLOCK_BYTES)
        if member.compress_type != zipfile.ZIP_DEFLATED or member.file_size > limit:
            raise ValueError(f"it is not deflated, or expands past the limit of {limit:,} bytes")
        expanded = cache_folder("unpacked") / digest(*content_digests([str(path)]).values(), name)
        if not expanded.exists():
            with (
                atomic(expanded) as draft,
                draft.open("wb") as copy,
                archive.open(member) as source,
            ):
                shutil.copyfileobj(source, copy)
        return expanded, 0, member.file_size
