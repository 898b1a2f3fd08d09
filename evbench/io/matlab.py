"""MATLAB files: numeric arrays and structs of them. Version 7.3 is HDF5.

SciPy's reader allocates whatever a header claims and can crash on a damaged file, so the few
element types that hold events are read here.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.errors import DataError, LimitError
from evbench.events import Events
from evbench.io import hdf5
from evbench.io.failures import cut_short, parsing
from evbench.io.options import Options
from evbench.io.tables import decode_arrays
from evbench.limits import MAX_MATLAB_BYTES

_HEADER_BYTES = 128
_VERSION_5, _VERSION_7_3 = b"\x00\x01IM", b"\x00\x02IM"
_MATRIX, _COMPRESSED = 14, 15
_STRUCT_CLASS, _NUMBER_CLASSES, _COMPLEX_FLAG = 2, range(6, 16), 0x800
_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with open(path, "rb") as stream:
        header = stream.read(_HEADER_BYTES)
        if len(header) < _HEADER_BYTES:
            raise cut_short(len(header), "inside its header")
        if header.endswith(_VERSION_7_3):
            yield from hdf5.decode(path, options, whole)
            return
        if not header.endswith(_VERSION_5):
            raise DataError("this is not a little-endian MATLAB file of version 5 or later")
        _check_total(stream.seek(0, 2))
        stream.seek(_HEADER_BYTES)
        data = memoryview(stream.read())
    with parsing(path, "a MATLAB file"):
        arrays = dict(_variables(data))
    yield from decode_arrays(arrays, options, whole)


def _check_total(size: int) -> None:
    if size > MAX_MATLAB_BYTES:
        raise LimitError(
            f"its variables are past the limit of {MAX_MATLAB_BYTES:,} bytes; save with -v7.3"
        )


def _elements(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from("<2I", data, at)
        if kind >> 16:  # up to four bytes share the tag
            yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        elif at + 8 + size > len(data):
            raise ValueError(f"an element lacks {at + 8 + size - len(data):,} bytes")
        else:
            yield kind, data[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _variables(data: memoryview) -> Iterator[tuple[str, NDArray[Any]]]:
    total = 0
    for kind, body in _elements(data):
        if kind == _COMPRESSED:
            kind, size = struct.unpack("<2I", zlib.decompressobj().decompress(body[:4096], 8))
            total += size
            _check_total(total)
            inflater = zlib.decompressobj()
            body = memoryview(inflater.decompress(body, size + 16))[8:]
            if not inflater.eof:
                raise ValueError("a variable is not of the size that it states")
        if kind != _MATRIX:
            raise ValueError(f"a variable is of type {kind}")
        yield from _arrays(body, "")


def _arrays(body: memoryview, name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    """The numeric arrays in a variable, with a struct's as `variable/field`."""
    parts = _elements(body)
    flags = struct.unpack_from("<I", next(parts)[1])[0] if len(body) else 0
    if flags & _COMPLEX_FLAG or flags & 0xFF not in (_STRUCT_CLASS, *_NUMBER_CLASSES):
        return
    shape = np.frombuffer(next(parts)[1], "<u4")[:32].tolist()
    name += bytes(next(parts)[1]).decode("latin-1")
    kind, values = next(parts)
    if flags & 0xFF != _STRUCT_CLASS:
        yield name, np.frombuffer(values, "<" + _TYPES[kind]).reshape(shape, order="F")
    elif math.prod(shape) == 1:
        fields = np.frombuffer(next(parts)[1], f"S{int.from_bytes(values, 'little')}")
        for field, (_, value) in zip(fields, parts, strict=True):
            yield from _arrays(value, f"{name}/{field.decode('latin-1')}")
